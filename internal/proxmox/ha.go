package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// HAKind is a section of the HA configuration.
type HAKind string

// The sections. Proxmox VE 9 has rules where 8 has groups.
const (
	HAResources HAKind = "resources"
	HARules     HAKind = "rules"
	HAGroups    HAKind = "groups"
)

// HAResourceID names a VM as an HA resource.
func HAResourceID(vmid int) string { return "vm:" + strconv.Itoa(vmid) }

// HAComments returns the comment of every entry of a section, by id.
func (c *Client) HAComments(ctx context.Context, kind HAKind) (map[string]string, error) {
	entries, err := get[[]map[string]Text](ctx, c, pathOf("cluster", "ha", string(kind)), nil)
	idKey := map[HAKind]string{HAResources: "sid", HARules: "rule", HAGroups: "group"}[kind]
	comments := make(map[string]string, len(entries))
	for _, entry := range entries {
		comments[string(entry[idKey])] = string(entry["comment"])
	}
	return comments, err
}

// HAPlacement confines one VM to some hosts. HA leaves the VM where it is for as long as that is one of them.
type HAPlacement struct {
	Name, Comment string
	VMID          int
	// Hosts are each NAME or NAME:PRIORITY. The highest priority is tried first.
	Hosts []string
}

// CreateHAGroup is Proxmox VE 8's way. It comes before the resource.
func (c *Client) CreateHAGroup(ctx context.Context, p HAPlacement) error {
	return c.write(ctx, http.MethodPost, "/cluster/ha/groups", url.Values{
		"group": {p.Name}, "comment": {p.Comment}, "nodes": {strings.Join(p.Hosts, ",")}, "restricted": {"1"}, "nofailback": {"1"},
	})
}

// CreateHARule is Proxmox VE 9's way. It comes after the resource.
func (c *Client) CreateHARule(ctx context.Context, p HAPlacement) error {
	return c.write(ctx, http.MethodPost, "/cluster/ha/rules", url.Values{
		"rule": {p.Name}, "comment": {p.Comment}, "nodes": {strings.Join(p.Hosts, ",")}, "strict": {"1"},
		"type": {"node-affinity"}, "resources": {HAResourceID(p.VMID)},
	})
}

// CreateHAResource has HA keep a VM running. placedBy says whether the placement is a group or a rule.
func (c *Client) CreateHAResource(ctx context.Context, p HAPlacement, placedBy HAKind) error {
	params := url.Values{"sid": {HAResourceID(p.VMID)}, "comment": {p.Comment}, "state": {"started"}}
	if placedBy == HAGroups {
		params.Set("group", p.Name)
	} else {
		params.Set("failback", "0")
	}
	return c.write(ctx, http.MethodPost, "/cluster/ha/resources", params)
}

// DeleteHA removes an entry. A resource's VM stays as it is.
func (c *Client) DeleteHA(ctx context.Context, kind HAKind, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("cluster", "ha", string(kind), id), nil)
}
