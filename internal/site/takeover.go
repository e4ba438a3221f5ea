package site

import (
	"context"
	"strconv"
	"strings"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// A plane that was restored from a backup takes a site over by making an empty pool with the next number in its name.
// Every inventory lists that pool, and no plane writes on an inventory older than WriteLease. So once that time has
// passed, every plane with a lower number has stopped writing, whether or not it can still reach Proxmox.
const (
	// WriteLease is how long an inventory vouches that no other plane has taken the site over. Planes of different
	// releases rely on it, so it can never grow.
	WriteLease = 15 * time.Second
	// TakeoverAnnotation holds, on a ProxmoxSite, the number of the takeover that made this plane its writer.
	TakeoverAnnotation = "moorage.dev/takeover"
	// ReadOnlyAnnotation marks a ProxmoxSite that was restored from a backup, until the restore is resumed.
	ReadOnlyAnnotation = "moorage.dev/read-only"
	// SupersededReason says that another plane has taken the site over.
	SupersededReason = "Superseded"

	takeoverPrefix = "moorage-takeover-"
)

// TakeoverPool names the pool that marks an installation's nth takeover. It is stored in Proxmox, so it can never change.
func TakeoverPool(installation string, n int) string {
	return takeoverPrefix + installation + "-" + strconv.Itoa(n)
}

// TakeoverNumber returns the number of the installation's takeover that a pool marks, or 0 for any other pool.
func TakeoverNumber(installation, pool string) int {
	n, err := strconv.Atoi(strings.TrimPrefix(pool, takeoverPrefix+installation+"-"))
	if err != nil || n < 1 || pool != TakeoverPool(installation, n) {
		return 0
	}
	return n
}

// OwnTakeover returns the number in a site's TakeoverAnnotation, or 0.
func OwnTakeover(object *v1alpha1.ProxmoxSite) int {
	n, _ := strconv.Atoi(object.Annotations[TakeoverAnnotation])
	return n
}

// MayWrite returns nil if this plane is the one that may change the site. It costs no call while the site is polled.
func (s *Site) MayWrite(ctx context.Context) (err error) {
	if _, held := s.Object.Annotations[ReadOnlyAnnotation]; held {
		return condition.Blocked("ReadOnly", "ProxmoxSite %s was restored from a backup, and is read-only; run `moorage restore resume`", s.Object.Name).Polled()
	}
	expired := func(i *Inventory) bool { return i == nil || time.Since(i.Taken) >= WriteLease }
	inventory := s.latest.Load()
	if expired(inventory) {
		if inventory, err = s.InventoryWithin(ctx, PollInterval); err != nil {
			return err
		}
	}
	if expired(inventory) {
		return condition.Waiting("SlowInventory", "Proxmox took more than %s to list its resources; trying again", WriteLease).Polled()
	}
	return CheckTakeover(s.Object, inventory)
}

// CheckTakeover refuses a plane whose site a restored copy has taken over.
func CheckTakeover(object *v1alpha1.ProxmoxSite, inventory *Inventory) error {
	for pool := range inventory.Pools {
		if TakeoverNumber(object.Spec.InstallationID, pool) > OwnTakeover(object) {
			return condition.Blocked(SupersededReason, "a Moorage that was restored from a backup has taken ProxmoxSite %s over, as the pool %s shows; use that one",
				object.Name, pool).Polled()
		}
	}
	return nil
}
