// Package site holds what all controllers share about one Proxmox cluster: its connection, its inventory and its limits.
package site

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
)

const (
	// PollInterval is how often a site's inventory is taken.
	PollInterval = 5 * time.Second
	// Recent is the age of a cached read of what rarely changes.
	Recent = time.Minute
	// Fresh is the age for a second look at something that stands in the way.
	Fresh = 2 * time.Second
)

// Site is an open ProxmoxSite.
type Site struct {
	// Object must not be changed.
	Object *v1alpha1.ProxmoxSite
	// Operator makes tenants and images. For a tenant's guest it only writes HA entries.
	// On a site without an operator's token, it answers every call with ErrNoOperator.
	Operator *proxmox.Client
	// Auditor reads the whole cluster.
	Auditor *proxmox.Client

	*link
	*state
}

// link lasts until the site's endpoints, trust or tokens change.
type link struct {
	settings   settings
	connection *proxmox.Connection
	inventory  cache[struct{}, *Inventory]
	bridges    cache[string, []proxmox.Bridge]
	templates  cache[proxmox.VM, proxmox.Config]
	mappings   cache[proxmox.VM, []string]
	volumes    cache[string, []proxmox.Volume]
	storages   cache[struct{}, []proxmox.Storage]
	privileges cache[struct{}, struct{}]
	version    cache[struct{}, string]
	// prepared is the generation at which the shared objects were last seen in place.
	prepared atomic.Int64
}

// state lasts as long as the site.
type state struct {
	limiter limiter
	keyring proxmox.Keyring
	// halted is set once the site is being uninstalled.
	halted atomic.Bool
	latest atomic.Pointer[Inventory]
	notify func(context.Context, Change)
}

// As returns a client for another token, such as a tenant's. It keeps working when that token is rotated.
func (s *Site) As(token proxmox.Token) *proxmox.Client {
	return s.connection.As(token).Outliving(&s.keyring, s.Auditor).Guarded(s.guard)
}

// Region returns the value of the Nodes' region label.
func (s *Site) Region() string { return cmp.Or(s.Object.Spec.Region, s.Object.Name) }

// Stamp returns the mark of what this site's installation makes for an object.
func (s *Site) Stamp(kind, namespace, name string) stamp.Stamp {
	return stamp.Stamp{Installation: s.Object.Spec.InstallationID, Kind: kind, Namespace: namespace, Name: name}
}

// Run calls task, which runs one Proxmox task, within the site's limits.
func (s *Site) Run(ctx context.Context, slot Slot, task func() error) error {
	if inventory := s.latest.Load(); slot.Storage != "" && (inventory == nil || !inventory.Hosts[slot.Host].Storages[slot.Storage].Shared) {
		slot.Storage = slot.Host + "/" + slot.Storage
	}
	return s.limiter.run(ctx, slot, task)
}
