package machine

import (
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/stamp"
)

// withNote returns config with the machine's cluster and addresses in its description. Proxmox has them nowhere else
// but inside the seed, and a restore must find them.
func (p *pass) withNote(config *v1alpha1.MachineConfig, nics []nic) *v1alpha1.MachineConfig {
	var note stamp.Note
	if p.cluster != nil {
		note.Cluster = p.cluster.Name
	}
	for i, n := range nics {
		for _, l := range n.leases {
			if ipam.IsAddressPool(l.pool) {
				note.Leases = append(note.Leases, stamp.Lease{NIC: "net" + strconv.Itoa(i), Pool: l.pool.Name, Address: l.address})
			}
		}
	}
	noted := *config
	noted.Description = strings.TrimLeft(config.Description+"\n\n"+note.String(), "\n")
	return &noted
}
