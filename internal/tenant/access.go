package tenant

import (
	"cmp"
	"context"
	"slices"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
)

// access is a tenant's objects in Proxmox, as the operator's token finds them. A nil one does not exist.
type access struct {
	site   *site.Site
	tenant *v1alpha1.ProxmoxTenant
	pool   *proxmox.Pool
	user   *proxmox.User
	seed   *proxmox.Storage
}

func readAccess(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) (*access, error) {
	a := &access{site: s, tenant: t}
	var err error
	if a.pool, err = find(ctx, s.Operator.Pools, func(p proxmox.Pool) bool { return p.ID == t.Spec.Pool }); err != nil {
		return nil, err
	}
	if a.user, err = find(ctx, s.Operator.Users, func(u proxmox.User) bool { return u.ID == userID(t.Name) }); err != nil {
		return nil, err
	}
	a.seed, err = find(ctx, s.Operator.Storages, func(st proxmox.Storage) bool { return st.ID == seedStorage(t.Name) })
	return a, err
}

func find[T any](ctx context.Context, list func(context.Context) ([]T, error), is func(T) bool) (*T, error) {
	items, err := list(ctx)
	if i := slices.IndexFunc(items, is); i >= 0 {
		return &items[i], err
	}
	return nil, err
}

func (a *access) stamp() string { return stampOf(a.site, a.tenant).String() }

func (a *access) ownsPool() bool {
	return a.pool != nil && stampOf(a.site, a.tenant).In(a.pool.Comment)
}

func (a *access) ownsUser() bool {
	return a.user != nil && stampOf(a.site, a.tenant).In(a.user.Comment)
}

func (a *access) ownsSeed() bool {
	return a.seed != nil && a.seed.Path == seedPath(a.site, a.tenant.Name)
}

// otherInstallation names the one whose stamp is on the pool or the user, unless that is this one.
func (a *access) otherInstallation() string {
	var stamps []string
	if a.pool != nil {
		stamps = append(stamps, stamp.Installation(a.pool.Comment))
	}
	if a.user != nil {
		stamps = append(stamps, stamp.Installation(a.user.Comment))
	}
	return cmp.Or(slices.DeleteFunc(stamps, func(id string) bool { return id == a.site.Object.Spec.InstallationID })...)
}

// creation returns the steps that make what is missing. It takes nothing over.
func (a *access) creation() ([]site.Step, error) {
	api, name := a.site.Operator, a.tenant.Name
	taken := func(what, id string, handOver ...string) error {
		if other := a.otherInstallation(); other != "" {
			return condition.Blocked("NameTaken", "%s %s belongs to another Moorage (installation %s); delete this tenant and choose another name", what, id, other).Polled()
		}
		return condition.Blocked("NameTaken", "%s %s exists, and this installation did not make it; delete this tenant and choose another name, or, if nothing else uses the %[1]s, run: %[3]s",
			what, id, site.Command(handOver...)).Polled()
	}
	var steps []site.Step
	switch {
	case a.pool == nil:
		steps = append(steps, site.PoolStep(api, proxmox.Pool{ID: a.tenant.Spec.Pool, Comment: a.stamp()}))
	case !a.ownsPool():
		return nil, taken("pool", a.pool.ID, "pveum", "pool", "modify", a.pool.ID, "--comment", a.stamp())
	}
	switch {
	case a.user == nil:
		step := site.UserStep(api, userID(name), site.TenantGroup, a.stamp())
		create := step.Do
		// The operator's token sees no user outside the tenants' group, so this is how it learns of one.
		step.Do = func(ctx context.Context) error {
			err := create(ctx)
			if proxmox.Is(err, proxmox.Exists) {
				return taken("user", userID(name), "pveum", "user", "delete", userID(name))
			}
			return err
		}
		steps = append(steps, step)
	case !a.ownsUser():
		return nil, taken("user", a.user.ID, "pveum", "user", "delete", a.user.ID)
	case a.user.Enabled == 0 || a.user.Expires != 0 && int64(a.user.Expires) < time.Now().Unix():
		return nil, condition.Blocked("UserDisabled", "user %s is disabled or has expired; to let the tenant work again, run: %s",
			a.user.ID, site.Command("pveum", "user", "modify", a.user.ID, "--enable", "1", "--expire", "0")).Polled()
	}
	switch {
	case a.seed == nil:
		steps = append(steps, site.ImportStorageStep(api, seedStorage(name), seedPath(a.site, name)))
	case !a.ownsSeed():
		return nil, taken("storage", a.seed.ID, "pvesm", "remove", a.seed.ID)
	}
	return steps, nil
}

// ensureAccess gives the tenant its objects, a working token, and exactly the rights of its grant.
func (r *Reconciler) ensureAccess(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	a, err := readAccess(ctx, s, t)
	if err != nil {
		return err
	}
	if err := r.checkSameCluster(ctx, a); err != nil {
		return err
	}
	steps, err := a.creation()
	if err != nil {
		return err
	}
	if err := site.Take(ctx, steps); err != nil {
		return err
	}
	api, err := r.ensureToken(ctx, a)
	if err != nil {
		return err
	}
	defer lockRights(t.Name)()
	acls, zoned, err := readRights(ctx, r.APIReader, s, t)
	if err != nil {
		return err
	}
	granted := rights(s, t, zoned)
	if err := site.Take(ctx, append(revocations(s.Operator, acls, t.Name, granted), site.GrantSteps(s.Operator, acls, api.TokenID(), granted)...)); err != nil {
		return err
	}
	t.Status.TokenID = api.TokenID()
	return site.CheckRights(ctx, api, granted)
}

// checkSameCluster stops a tenant with guests from being made afresh on another Proxmox cluster. A working token there
// would prove all its guests gone.
func (r *Reconciler) checkSameCluster(ctx context.Context, a *access) error {
	if a.ownsPool() || a.ownsUser() {
		return nil
	}
	if _, err := site.ReadToken(ctx, r.APIReader, tokenSecret(a.tenant.Name)); err != nil {
		if condition.From(err).Reason == site.NoTokenReason {
			return nil // The tenant is new.
		}
		return err
	}
	if err := r.heldBy(ctx, a.tenant); err == nil || condition.From(err).Reason != inUseReason {
		return err
	}
	return condition.Blocked("AnotherCluster", "Proxmox has neither the tenant's pool nor its user, so the site's spec.endpoints seem to name another cluster; correct them, or, if the tenant's guests are really gone, run: %s",
		site.Command("pveum", "pool", "add", a.tenant.Spec.Pool, "--comment", a.stamp())).Polled()
}
