package metrics

import (
	"context"
	"errors"
	"reflect"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

var (
	siteReady   = gauge("moorage_site_ready", "1 if the ProxmoxSite is Ready.", "site")
	hostOnline  = gauge("moorage_host_online", "1 if the Proxmox host was online when last seen.", "site", "host")
	objectCount = gauge("moorage_objects", "Objects by state (Ready, Progressing or Blocked) and its reason.", "kind", "tenant", "state", "reason")
	tenantUsed  = gauge("moorage_tenant_used", "What a tenant holds. Memory, disk and volumes are in bytes.", "tenant", "resource", "storage")
	tenantQuota = gauge("moorage_tenant_quota", "A tenant's limit, where it has one.", "tenant", "resource", "storage")
	orphanCount = gauge("moorage_orphans", "Guests in a tenant's pool without an object, and objects without their guest.", "site", "tenant", "orphan")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// state reads the cache and the sites' last polls at each scrape, so nothing outlives its object.
type state struct {
	reader client.Reader
	sites  *site.Registry
	log    logr.Logger
}

type report func(desc *prometheus.Desc, value float64, labels ...string)

func (*state) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{siteReady, hostOnline, objectCount, tenantUsed, tenantQuota, orphanCount} {
		descs <- desc
	}
}

func (s *state) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	add := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	if err := errors.Join(s.reportSites(ctx, add), s.reportObjects(ctx, add), s.reportTenants(ctx, add)); err != nil {
		s.log.Error(err, "Some metrics are missing from a scrape")
	}
}

func (s *state) reportSites(ctx context.Context, add report) error {
	var sites v1alpha1.ProxmoxSiteList
	err := s.reader.List(ctx, &sites)
	for i := range sites.Items {
		object := &sites.Items[i]
		add(siteReady, oneIf(condition.Of(object) == nil), object.Name)
		for _, host := range object.Status.Hosts {
			add(hostOnline, oneIf(host.Online), object.Name, host.Name)
		}
	}
	return err
}

func (s *state) reportObjects(ctx context.Context, add report) error {
	counts := map[[4]string]float64{}
	var errs []error
	for _, list := range []client.ObjectList{
		&appsv1.KubernetesList{}, &appsv1.KubernetesNodesList{}, &appsv1.VirtualPrivateCloudList{},
		&v1alpha1.ProxmoxTenantList{}, &v1alpha1.ProxmoxImageList{}, &v1alpha1.ProxmoxNetworkZoneList{}, &v1alpha1.ProxmoxNetworkList{},
		&v1alpha1.AddressPoolList{}, &v1alpha1.ProxmoxClusterList{}, &v1alpha1.ProxmoxMachineList{}, &v1alpha1.ClusterAddonList{},
		&v1alpha1.ProxmoxVolumeList{}, &v1alpha1.ProxmoxSnapshotList{}, &v1alpha1.ProxmoxInstanceList{},
	} {
		errs = append(errs, s.reader.List(ctx, list, client.UnsafeDisableDeepCopy), meta.EachListItem(list, func(item runtime.Object) error {
			counts[labelsOf(item.(condition.Object))]++
			return nil
		}))
	}
	for labels, count := range counts {
		add(objectCount, count, labels[:]...)
	}
	return errors.Join(errs...)
}

func labelsOf(object condition.Object) [4]string {
	kind, tenant := reflect.TypeOf(object).Elem().Name(), object.GetNamespace()
	if _, isTenant := object.(*v1alpha1.ProxmoxTenant); isTenant {
		tenant = object.GetName()
	}
	switch problem := condition.Of(object); {
	case problem == nil:
		return [4]string{kind, tenant, "Ready", "Ready"}
	case problem.Progress:
		return [4]string{kind, tenant, "Progressing", problem.Reason}
	default:
		return [4]string{kind, tenant, "Blocked", problem.Reason}
	}
}

func (s *state) reportTenants(ctx context.Context, add report) error {
	var tenants v1alpha1.ProxmoxTenantList
	errs := []error{s.reader.List(ctx, &tenants)}
	for i := range tenants.Items {
		tenant := &tenants.Items[i]
		errs = append(errs, s.reportUsage(ctx, tenant, add), s.reportOrphans(ctx, tenant, add))
	}
	return errors.Join(errs...)
}

func (s *state) reportUsage(ctx context.Context, tenant *v1alpha1.ProxmoxTenant, add report) error {
	usage, err := UsageOf(ctx, s.reader, tenant)
	for _, u := range usage {
		add(tenantUsed, float64(u.Used), tenant.Name, u.Resource, u.Storage)
		if u.Quota != nil {
			add(tenantQuota, float64(*u.Quota), tenant.Name, u.Resource, u.Storage)
		}
	}
	return err
}

// reportOrphans says nothing of a site that cannot be read, which has a metric of its own.
func (s *state) reportOrphans(ctx context.Context, tenant *v1alpha1.ProxmoxTenant, add report) error {
	opened, err := s.sites.OpenReady(ctx, tenant.Spec.Site)
	if err != nil || opened.LastInventory() == nil {
		return nil //nolint:nilerr // As above.
	}
	guests, objects, err := orphans(ctx, s.reader, tenant, opened.LastInventory())
	if err == nil {
		add(orphanCount, float64(guests), tenant.Spec.Site, tenant.Name, "guest")
		add(orphanCount, float64(objects), tenant.Spec.Site, tenant.Name, "object")
	}
	return err
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
