// Package doctor checks an installation from the outside in, and says how to fix what it finds. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// Options says what to check.
type Options struct {
	// API is the management API. If it is nil, Unreachable says why.
	API         client.Client
	Unreachable error
	// Kubeconfig is the file that reaches it, for the commands that are printed.
	Kubeconfig string
	// Embedded is set if this machine runs `moorage up`.
	Embedded bool
	// Site, if set, is the only one to check.
	Site string
	// Login, if set, is checked as `moorage setup` would use it.
	Login *Login
}

// Login is an administrator's way to a Proxmox cluster.
type Login struct {
	Endpoints []string
	Trust     proxmox.Trust
	Token     proxmox.Token
}

// exam is one run.
type exam struct {
	Options
	report Report

	sites   v1alpha1.ProxmoxSiteList
	tenants v1alpha1.ProxmoxTenantList
	images  v1alpha1.ProxmoxImageList
	zones   v1alpha1.ProxmoxNetworkZoneList
}

// Run fails only if it was interrupted, or has no such site. Whatever else keeps it from checking is a finding.
func Run(ctx context.Context, options Options) (Report, error) {
	e := &exam{Options: options, report: Report{Findings: []Finding{}}}
	if e.management(ctx) {
		if e.Site != "" && e.findSite(e.Site) == nil {
			return Report{}, fmt.Errorf("there is no ProxmoxSite %s; the sites are: %s", e.Site, condition.List(e.siteNames()))
		}
		e.clusterAPI()
		e.allSites(ctx)
	}
	if e.Login != nil {
		e.beforeSetup(ctx)
	}
	return e.report, ctx.Err()
}

const managementAPI = "the management API"

func (e *exam) management(ctx context.Context) (usable bool) {
	if e.API == nil {
		severity, advice := Failure, "To check Proxmox without it, pass --url and --token, and set PROXMOX_SECRET."
		if e.Login != nil {
			severity, advice = Warning, "Until it runs, only Proxmox itself can be checked."
		}
		fix := []Step{note("%s", advice)}
		if e.Embedded {
			fix = append(fix, here("moorage", "up"))
		}
		e.add(checkManagement, severity, managementAPI, e.Unreachable.Error(), fix...)
		return false
	}
	for _, list := range []client.ObjectList{&e.sites, &e.tenants, &e.images, &e.zones} {
		if err := e.API.List(ctx, list); err != nil {
			e.add(checkManagement, Failure, managementAPI, err.Error(), note("Use the operator's kubeconfig, of a cluster on which Moorage is installed."))
			return false
		}
	}
	return true
}

func (e *exam) clusterAPI() {
	wanted := clusterv1.GroupVersion
	mappings, err := e.API.RESTMapper().RESTMappings(schema.GroupKind{Group: wanted.Group, Kind: clusterv1.ClusterKind})
	var served []string
	for _, mapping := range mappings {
		served = append(served, mapping.GroupVersionKind.Version)
	}
	switch {
	case meta.IsNoMatchError(err):
		e.add(checkClusterAPI, Failure, managementAPI, "Cluster API is not installed", here("clusterctl", "init", "--kubeconfig", e.Kubeconfig))
	case err != nil:
		e.cannot(checkClusterAPI, managementAPI, err)
	case !slices.Contains(served, wanted.Version):
		e.add(checkClusterAPI, Failure, managementAPI, fmt.Sprintf("Cluster API serves %s, and Moorage needs %s, which came with release 1.11", condition.List(served), wanted.Version),
			note("With clusterctl 1.11 or later:"), here("clusterctl", "upgrade", "apply", "--contract", wanted.Version, "--kubeconfig", e.Kubeconfig))
	}
}

func (e *exam) allSites(ctx context.Context) {
	if len(e.sites.Items) == 0 {
		e.add(checkManagement, Warning, managementAPI, "no Proxmox cluster is connected yet", here("moorage", "setup"))
	}
	for i := range e.sites.Items {
		if s := &e.sites.Items[i]; e.Site == "" || e.Site == s.Name {
			e.visit(s).run(ctx)
		}
	}
	if e.Site != "" {
		return
	}
	orphan := func(o object, siteName string) {
		if e.findSite(siteName) == nil {
			e.add(checkManagement, Failure, o.String(), fmt.Sprintf("its site %s does not exist; the sites are: %s", siteName, condition.List(e.siteNames())),
				append([]Step{note("An object's site cannot change. Connect that site, or delete the object and make it again.")}, e.deletion(o)...)...)
		}
	}
	for _, t := range e.tenants.Items {
		orphan(tenantNamed(t.Name), t.Spec.Site)
	}
	for _, image := range e.images.Items {
		orphan(imageNamed(image.Name), image.Spec.Site)
	}
	for _, zone := range e.zones.Items {
		orphan(zoneNamed(zone.Name), zone.Spec.Site)
	}
}

func (e *exam) findSite(name string) *v1alpha1.ProxmoxSite {
	if i := slices.Index(e.siteNames(), name); i >= 0 {
		return &e.sites.Items[i]
	}
	return nil
}

func (e *exam) siteNames() (names []string) {
	for _, s := range e.sites.Items {
		names = append(names, s.Name)
	}
	return names
}

// add drops a finding that was made already, such as one about a storage that two tenants share.
func (e *exam) add(check string, severity Severity, object, problem string, fix ...Step) {
	if !slices.ContainsFunc(e.report.Findings, func(f Finding) bool { return f.Check == check && f.Object == object && f.Problem == problem }) {
		e.report.Findings = append(e.report.Findings, Finding{Check: check, Severity: severity, Object: object, Problem: problem, Fix: fix})
	}
}

// cannot reports a check that could not be made, which must not pass for one that found nothing.
func (e *exam) cannot(check, object string, err error) {
	e.add(check, Failure, object, "this could not be checked: "+err.Error(), note("Fix any findings above, and run `moorage doctor` again."))
}
