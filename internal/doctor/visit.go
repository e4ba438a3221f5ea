package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// visit is the check of one site. Each stage runs only if those before it left a view that can be trusted.
type visit struct {
	*exam
	object
	site *v1alpha1.ProxmoxSite
	// The site's own tenants, images and zones.
	tenants []*v1alpha1.ProxmoxTenant
	images  []*v1alpha1.ProxmoxImage
	zones   []*v1alpha1.ProxmoxNetworkZone

	connection *proxmox.Connection
	auditor    *proxmox.Client
	*survey
	accounts []proxmox.Account
	acls     []proxmox.ACL
	roles    map[string][]string
	// proposed are the VMIDs that fixes have offered to tenants.
	proposed map[string]v1alpha1.VMIDRange
	// offered are the roles that a fix has made or completed.
	offered []string
}

func (e *exam) visit(s *v1alpha1.ProxmoxSite) *visit {
	return &visit{
		exam: e, object: object{"ProxmoxSite", s.Name}, site: s, proposed: map[string]v1alpha1.VMIDRange{},
		tenants: where(e.tenants.Items, func(t *v1alpha1.ProxmoxTenant) bool { return t.Spec.Site == s.Name }),
		images:  where(e.images.Items, func(i *v1alpha1.ProxmoxImage) bool { return i.Spec.Site == s.Name }),
		zones:   where(e.zones.Items, func(z *v1alpha1.ProxmoxNetworkZone) bool { return z.Spec.Site == s.Name }),
	}
}

func where[T any](items []T, keep func(*T) bool) (kept []*T) {
	for i := range items {
		if keep(&items[i]) {
			kept = append(kept, &items[i])
		}
	}
	return kept
}

func (v *visit) run(ctx context.Context) {
	if v.enter(ctx) {
		v.inside(ctx)
	}
	v.ports(ctx)
}

func (v *visit) inside(ctx context.Context) {
	if v.survey = v.takeSurvey(ctx, v.auditor, v.String()); v.survey == nil {
		return
	}
	v.preparation(ctx)
	if operator := v.siteTokens(ctx); operator != nil && v.lookedAt(v.object, v.site) {
		v.tenantAccess(ctx, operator)
	}
	v.storages()
	v.networks()
	v.firewall(ctx)
	v.guests(ctx)
	v.bootImages()
	v.vmidRanges()
	v.addresses(ctx)
	v.conditions()
}

// current reports whether an object's status is about its present spec.
func current(subject condition.Object) bool {
	ready := meta.FindStatusCondition(subject.GetConditions(), v1alpha1.ReadyCondition)
	return ready != nil && ready.ObservedGeneration == subject.GetGeneration()
}

// lookedAt reports whether the controllers have acted on an object's spec. Until then, what they owe it is not missing.
func (v *visit) lookedAt(o object, subject condition.Object) bool {
	if current(subject) {
		return subject.GetDeletionTimestamp() == nil
	}
	v.add(checkManagement, Warning, o.String(), "Moorage has not acted on its last change yet, so not all of it was checked",
		note("Run `moorage doctor` again in a moment. If this stays, the controllers are not running: read their log."))
	return false
}

// rechecked are the reasons whose causes the doctor looks at itself. An object's condition may lag behind those.
var rechecked = []string{
	"AnotherCluster", "BridgeUnusable", "HostNotFound", "HostUnreachable", "InvalidAddresses", "InvalidSite", "Overlap", "PoolNotFound", "SiteNotFound", "StorageNotFound",
	"StorageUnusable", "Unreachable", "UnsupportedVersion", "UntrustedCertificate", "UserDisabled", "VMIDOverlap",
	site.MissingPrivilegeReason, site.NoTokenReason, site.TokenRefusedReason,
}

// conditions passes on what only a controller can know, such as a download that fails.
func (v *visit) conditions() {
	pass := func(check string, o object, subject condition.Object) {
		reported := slices.ContainsFunc(v.report.Findings, func(f Finding) bool {
			return f.Severity == Failure && (f.Object == o.String() || f.Object == v.String())
		})
		if problem := condition.Of(subject); !reported && condition.BlockedAsIs(subject) && !slices.Contains(rechecked, problem.Reason) {
			v.relay(check, o, problem)
		}
	}
	pass(checkManagement, v.object, v.site)
	for _, t := range v.tenants {
		pass(checkManagement, tenantNamed(t.Name), t)
	}
	for _, image := range v.images {
		pass(checkImages, imageNamed(image.Name), image)
	}
	for _, zone := range v.zones {
		pass(checkNetwork, zoneNamed(zone.Name), zone)
	}
}

// survey is what a token that may read everything sees.
type survey struct {
	inventory *site.Inventory
	// online are the hosts that answer, and bridges theirs.
	online      []string
	bridges     map[string][]proxmox.BridgeSettings
	definitions []proxmox.StorageSettings
}

// takeSurvey also checks the version and the quorum. It returns nil if it cannot see.
func (e *exam) takeSurvey(ctx context.Context, api *proxmox.Client, subject string) *survey {
	switch version, err := site.SupportedVersion(ctx, api); {
	case err != nil && version != "":
		e.add(checkVersion, Failure, subject, err.Error(), note("On each host, after reading Proxmox's release notes:"),
			onProxmox("apt", "update"), onProxmox("apt", "full-upgrade"))
	case err != nil:
		e.cannot(checkVersion, subject, err)
	}
	switch quorate, err := api.Quorate(ctx); {
	case err != nil:
		e.cannot(checkQuorum, subject, err)
	case !quorate:
		e.add(checkQuorum, Failure, subject, "the cluster has no quorum, so no guest can be made, changed or started",
			note("Bring back more than half of the hosts, or repair the network between them. This shows which are missing:"), onProxmox("pvecm", "status"))
	}

	resources, err := api.Resources(ctx)
	s := &survey{inventory: site.NewInventory(time.Now(), resources), bridges: map[string][]proxmox.BridgeSettings{}}
	if err == nil {
		s.definitions, err = api.StorageSettings(ctx)
	}
	if err != nil {
		e.cannot(checkStorage, subject, err)
		return nil
	}
	for _, host := range s.inventory.HostNames() {
		online := s.inventory.Hosts[host].Online
		if online {
			s.bridges[host], err = api.BridgeSettings(ctx, host)
		}
		switch {
		case !online || proxmox.Is(err, proxmox.HostDown):
			e.add(checkQuorum, Warning, "host "+host, "it is offline, so it was not checked and gets no guests",
				note("Bring it back. This shows what the others see of it:"), onProxmox("pvecm", "status"))
		case err != nil:
			e.cannot(checkNetwork, "host "+host, err)
		default:
			s.online = append(s.online, host)
		}
	}
	return s
}

// hostsOf returns those of a tenant's hosts that are online.
func (v *visit) hostsOf(t *v1alpha1.ProxmoxTenant) []string {
	return slices.DeleteFunc(slices.Clone(v.online), func(host string) bool { return len(t.Spec.Hosts) > 0 && !slices.Contains(t.Spec.Hosts, host) })
}

// rename corrects an entry that names nothing: to the nearest name that exists, or to one that the operator chooses.
func (v *visit) rename(o object, path, wrong, variable string, valid []string) []Step {
	if nearest := document.Nearest(wrong, valid); nearest != "" {
		return []Step{note("If you meant %s:", nearest), v.patch(o, provided(path, wrong), replace(path, nearest))}
	}
	return []Step{note("Set %s to one of: %s.", variable, condition.List(valid)), v.patch(o, provided(path, wrong), replace(path, textVariable(variable)))}
}

func entry(list string, i int) string { return fmt.Sprintf("/spec/%s/%d", list, i) }
