package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/setup"
)

// printPlan says what a setup is about to change.
func printPlan(w io.Writer, plan *setup.Plan) {
	item := func(format string, args ...any) { _, _ = io.WriteString(w, "  "); printLine(w, format, args...) }
	if len(plan.Steps) > 0 {
		printLine(w, "In Proxmox, setup will:")
	}
	for _, step := range plan.Steps {
		item("%s", step.Summary)
	}
	site, tenant, image := plan.Site.Spec, plan.Tenant.Spec, plan.Image.Spec
	var reached string
	if site.ControlPlaneAddress != "" {
		reached = ", whose guests reach their control planes at " + site.ControlPlaneAddress
	}
	printLine(w, "Moorage will keep:")
	item("site %s at %s%s", plan.Site.Name, strings.Join(site.Endpoints, ", "), reached)
	item("tenant %s, with a user, a token, an import-only storage and the pool %s; VMIDs %d-%d; disks on %s",
		plan.Tenant.Name, tenant.Pool, tenant.VMIDs.First, tenant.VMIDs.Last, tenant.Storages[0])
	if len(tenant.Networks) > 0 && len(tenant.Networks[0].Addresses) > 0 {
		network := tenant.Networks[0]
		link := network.Bridge + " untagged"
		if network.VLAN != 0 {
			link = fmt.Sprintf("%s VLAN %d", network.Bridge, network.VLAN)
		}
		item("its network on %s: %s, prefix %d, gateway %s, DNS %s", link, strings.Join(network.Addresses, ", "), network.Prefix,
			cmp.Or(network.Gateway, "none"), cmp.Or(strings.Join(network.DNSServers, ", "), "none"))
		if len(network.LoadBalancerAddresses) > 0 {
			item("addresses for its load balancers: %s", strings.Join(network.LoadBalancerAddresses, ", "))
		}
	}
	item("image %s, as templates among VMIDs %d-%d, from %s", plan.Image.Name, site.Templates.VMIDs.First, site.Templates.VMIDs.Last, cmp.Or(image.URL, "existing ones"))
	if site.Addons.Skip {
		item("no add-ons: its clusters skip %s", chartNames())
	} else {
		item("%s in each cluster, from %s", chartNames(), cmp.Or(site.Addons.ChartRepository, "their public chart repositories"))
	}
	for _, registry := range slices.Sorted(maps.Keys(site.RegistryMirrors)) {
		item("images of %s from %s", registry, strings.Join(site.RegistryMirrors[registry].Endpoints, ", "))
	}
	if plan.ReplacesWorkers {
		printLine(w, "The registry mirrors change, so the site's workers will be replaced, by rolling.")
	}
	if address, err := netip.ParseAddr(site.ControlPlaneAddress); err == nil && address.IsLoopback() {
		printLine(w, "Only simulated guests can reach %s; real ones need --control-plane-address.", address)
	}
}

func chartNames() string {
	var names []string
	for _, chart := range apps.Charts() {
		names = append(names, chart.Name)
	}
	return strings.Join(names, ", ")
}

// printScript gives a setup's changes in Proxmox to an administrator.
func printScript(w io.Writer, plan *setup.Plan) {
	if len(plan.Steps) == 0 {
		printLine(w, "# Nothing is left to do in Proxmox.")
		return
	}
	printLine(w, "# Run these as root on one Proxmox host.")
	for _, step := range plan.Steps {
		printLine(w, "%s", step.Command)
	}
	secrets := plan.Secrets()
	printLine(w, "# Each new token is shown once. Store it in the namespace %s, under the keys %s and %s:", v1alpha1.SystemNamespace, v1alpha1.TokenIDKey, v1alpha1.TokenSecretKey)
	for _, user := range slices.Sorted(maps.Keys(secrets)) {
		printLine(w, "# that of %s in the Secret %s", user, secrets[user])
	}
	printLine(w, "# Then apply what this command prints with -o yaml added.")
}
