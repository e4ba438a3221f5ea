package lab

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
)

// vmidsPerTenant is the size of each range that AddTenant gives.
const vmidsPerTenant = 1000

// ForTenants is New for a site whose tenants come from AddTenant. The test checks the use of their tokens.
func ForTenants(t *testing.T, options sim.Options) *Lab {
	t.Helper()
	l := start(t, options)
	l.prepare()
	l.Sim.ResetCalls()
	return l
}

// AddTenant creates the site's nth tenant, with a VLAN and VMIDs of its own. The returned lab has its name, and serves
// for what is in its namespace.
func (l *Lab) AddTenant(n int, storages ...string) (*Lab, *v1alpha1.ProxmoxTenant) {
	l.T.Helper()
	own := &Lab{T: l.T, Name: fmt.Sprintf("%s-%c", l.Name, 'a'+n), Env: l.Env, Sim: l.Sim}
	tenant, first := own.Tenant(storages...), int32(FirstVMID+n*vmidsPerTenant)
	tenant.Labels[Label], tenant.Spec.Site = l.Name, l.Name
	tenant.Spec.VMIDs = v1alpha1.VMIDRange{First: first, Last: first + vmidsPerTenant - 1}
	network := &tenant.Spec.Networks[0]
	network.VLAN += int32(n)
	network.Addressing = v1alpha1.Addressing{Addresses: []string{fmt.Sprintf("10.%d.0.10-10.%[1]d.3.250", n)}, Prefix: 22, Gateway: fmt.Sprintf("10.%d.0.1", n)}
	l.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: own.Name}}, tenant)
	return own, tenant
}
