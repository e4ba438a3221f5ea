package sim

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// dumpCloudInit returns the user data that Proxmox would generate.
func dumpCloudInit(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	fqdn := cmp.Or(g.config["name"], "VM"+g.subject())
	hostname, _, qualified := strings.Cut(fqdn, ".")
	if domain := g.config["searchdomain"]; !qualified && domain != "" {
		fqdn += "." + domain
	}
	data := fmt.Sprintf("#cloud-config\nhostname: %s\nmanage_etc_hosts: true\nfqdn: %s\n", hostname, fqdn)
	if user := g.config["ciuser"]; user != "" {
		data += "user: " + user + "\n"
	}
	if keys, err := url.PathUnescape(g.config["sshkeys"]); err == nil && keys != "" {
		data += "ssh_authorized_keys:\n"
		for key := range strings.Lines(keys) {
			data += "  - " + strings.TrimSpace(key) + "\n"
		}
	}
	data += "chpasswd:\n  expire: False\n"
	if g.config["ciuser"] != "root" {
		data += "users:\n  - default\n"
	}
	return data + "package_upgrade: true\n", nil
}
