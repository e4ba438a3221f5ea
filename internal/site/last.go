package site

// LastInventory returns the latest listing however old it is, or nil. It never calls Proxmox.
func (s *Site) LastInventory() *Inventory { return s.latest.Load() }
