package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// connect returns a client that, unlike a Site's, does not ask whose turn it is to write.
func (t Takeover) connect(ctx context.Context, object *v1alpha1.ProxmoxSite, secret string) (*proxmox.Client, error) {
	connection, err := proxmox.Connect(object.Spec.Endpoints, site.Trust(object.Spec.TLS))
	if err != nil {
		return nil, err
	}
	token, err := site.ReadToken(ctx, t.Client, secret)
	return connection.As(token), err
}

// reach makes a call with each of the site's tokens.
func (t Takeover) reach(ctx context.Context, object *v1alpha1.ProxmoxSite) error {
	spec := object.Spec
	for _, secret := range []string{cmp.Or(spec.OperatorTokenSecret, spec.InventoryTokenSecret), cmp.Or(spec.InventoryTokenSecret, spec.OperatorTokenSecret)} {
		api, err := t.connect(ctx, object, secret)
		if err == nil {
			_, err = api.Version(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claim makes the pool with the next number. Proxmox lets only one of two copies do so.
func (t Takeover) claim(ctx context.Context, object *v1alpha1.ProxmoxSite) error {
	spec := object.Spec
	api, err := t.connect(ctx, object, cmp.Or(spec.OperatorTokenSecret, spec.InventoryTokenSecret))
	if err != nil {
		return err
	}
	pools, err := api.Pools(ctx)
	if err != nil {
		return err
	}
	number := func(pool proxmox.Pool) int { return site.TakeoverNumber(spec.InstallationID, pool.ID) }
	pools = slices.DeleteFunc(pools, func(pool proxmox.Pool) bool { return number(pool) == 0 })
	slices.SortFunc(pools, func(a, b proxmox.Pool) int { return number(b) - number(a) })
	mine := proxmox.Pool{Comment: "Stops every Moorage but the restored copy " + t.ID + ". Leave it in place."}
	if len(pools) > 0 && strings.Contains(pools[0].Comment, t.ID) {
		mine, pools = pools[0], pools[1:]
	} else {
		next := site.OwnTakeover(object) + 1
		if len(pools) > 0 {
			next = max(next, number(pools[0])+1)
		}
		mine.ID = site.TakeoverPool(spec.InstallationID, next)
		step := site.PoolStep(api, mine)
		if spec.OperatorTokenSecret == "" {
			return fmt.Errorf("it has no operator's token, so run this on a host, and resume again: %s", step.Command)
		}
		if err := step.Do(ctx); proxmox.Is(err, proxmox.Exists) {
			return errors.New("another restored copy is taking it over just now; resume only one")
		} else if err != nil {
			return err
		}
	}
	if spec.OperatorTokenSecret != "" {
		for _, earlier := range pools {
			_ = api.DeletePool(ctx, earlier.ID) // One that stays does no harm.
		}
	}
	return condition.Record(ctx, t.Client, object, func() { annotate(object, site.TakeoverAnnotation, strconv.Itoa(number(mine)), true) })
}

// list reads a site as the original does, and fails if a later copy has taken it over.
func (t Takeover) list(ctx context.Context, object *v1alpha1.ProxmoxSite) (*proxmox.Client, *site.Inventory, error) {
	api, err := t.connect(ctx, object, cmp.Or(object.Spec.InventoryTokenSecret, object.Spec.OperatorTokenSecret))
	if err != nil {
		return nil, nil, err
	}
	resources, err := api.Resources(ctx)
	if err != nil {
		return nil, nil, err
	}
	inventory := site.NewInventory(time.Now(), resources)
	return api, inventory, site.CheckTakeover(object, inventory)
}

// confirm makes sure that the original can see the pool. Proxmox leaves out of a listing what a token may not audit.
func (t Takeover) confirm(ctx context.Context, object *v1alpha1.ProxmoxSite) error {
	api, inventory, err := t.list(ctx, object)
	if err != nil {
		return err
	}
	if pool := site.TakeoverPool(object.Spec.InstallationID, site.OwnTakeover(object)); !inventory.Pools[pool] {
		return fmt.Errorf("token %s does not see the pool %s, so the original would go on writing; give it Pool.Audit on all of /pool, and resume again", api.TokenID(), pool)
	}
	return nil
}
