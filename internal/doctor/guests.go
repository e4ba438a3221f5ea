package doctor

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
)

const parallelReads = 8

var nicKey = regexp.MustCompile(`^net\d+$`)

// guests looks at those in a tenant's pool or among its VMIDs.
func (v *visit) guests(ctx context.Context) {
	for _, t := range v.tenants {
		if t.Spec.Pool == "" {
			continue // Its controller has yet to name one.
		}
		vmids := slices.DeleteFunc(slices.Sorted(maps.Keys(v.inventory.Guests)), func(vmid int) bool {
			g := v.inventory.Guests[vmid]
			return !t.Spec.VMIDs.Contains(int32(vmid)) && g.Pool != t.Spec.Pool || !slices.Contains(v.online, g.Host)
		})
		configs, err := v.configs(ctx, vmids)
		if err != nil {
			v.cannot(checkNetwork, tenantNamed(t.Name).String(), err)
			continue
		}
		var foreign []string
		for i, vmid := range vmids {
			g := v.inventory.Guests[vmid]
			mark, stamped := stamp.Find(configs[i]["description"], vmid)
			ours := stamped && mark.Installation == v.site.Spec.InstallationID
			switch {
			case g.Pool == t.Spec.Pool:
				// A pool that Moorage did not make may hold other people's guests.
				if ours || t.Spec.Existing == nil {
					v.nics(t, vmid, configs[i])
				}
			case ours && mark.Namespace == t.Name:
				v.add(checkPools, Failure, fmt.Sprint("guest ", vmid), fmt.Sprintf("it is tenant %s's, and outside the pool %s, where alone the tenant's token reaches it", t.Name, t.Spec.Pool),
					movePool(t.Spec.Pool, vmid))
			case !ours && configs[i] != nil:
				foreign = append(foreign, strconv.Itoa(vmid))
			}
		}
		if foreign != nil {
			v.add(checkVMIDs, Warning, tenantNamed(t.Name).String(), fmt.Sprintf("its VMIDs %d-%d hold guests that are not its own: %s", t.Spec.VMIDs.First, t.Spec.VMIDs.Last, condition.List(foreign)),
				note("Moorage skips those, but whatever made them may race with it for the next. The tenant's guests keep their ids."), v.moveRange(t))
		}
	}
}

func movePool(pool string, vmid int) Step {
	return Step{Place: OnProxmox, Command: site.MoveToPoolCommand(pool, vmid)}
}

// configs has nil for a guest that has gone since it was listed.
func (v *visit) configs(ctx context.Context, vmids []int) ([]proxmox.Config, error) {
	configs := make([]proxmox.Config, len(vmids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, vmid := range vmids {
		g := v.inventory.Guests[vmid]
		group.Go(func() (err error) {
			if configs[i], err = v.auditor.Config(ctx, proxmox.VM{Host: g.Host, ID: vmid, Container: g.Container}); proxmox.Is(err, proxmox.NotFound) {
				return nil
			}
			return err
		})
	}
	return configs, group.Wait()
}

// nics finds those that see every VLAN, as they do once their bridge has been made VLAN-aware.
func (v *visit) nics(t *v1alpha1.ProxmoxTenant, vmid int, config proxmox.Config) {
	host, kind := v.inventory.Guests[vmid].Host, "qemu"
	if v.inventory.Guests[vmid].Container {
		kind = "lxc"
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		nic := proxmox.ParseProperties(config[key])
		if bridge, _ := v.bridges.On(host, nic["bridge"]); !nicKey.MatchString(key) || !bridge.CarriesVLANs() || nic["tag"] != "" || nic["trunks"] != "" {
			continue
		}
		v.add(checkNetwork, Failure, fmt.Sprint("guest ", vmid), fmt.Sprintf("its %s is untagged on the VLAN-aware bridge %s, so tenant %s sees every VLAN there", key, nic["bridge"], t.Name),
			note("Set VLAN to the tag of the tenant's network."),
			onProxmox("pvesh", "set", fmt.Sprintf("/nodes/%s/%s/%d/config", host, kind, vmid), "--"+key, config[key]+",tag="+textVariable("VLAN")))
	}
}
