package machine

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/scheme"
)

func TestAGatewaysNoteHasItsVPCsOutsideAddress(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "acme", Name: "egress", Labels: map[string]string{v1alpha1.GatewayLabel: "prod"}}
	c := fake.NewClientBuilder().WithScheme(scheme.New()).
		WithObjects(&ipamv1.IPAddressClaim{ObjectMeta: meta}, &ipamv1.IPAddress{ObjectMeta: meta, Spec: ipamv1.IPAddressSpec{Address: "192.0.2.9"}}).Build()
	p := &pass{Reconciler: &Reconciler{Client: c}, machine: &v1alpha1.ProxmoxMachine{ObjectMeta: meta}}
	on := func(pool, address string) nic {
		ref := ipam.PoolRef(pool)
		return nic{leases: []lease{{pool: ref, address: netip.MustParsePrefix(address)}}}
	}
	nics := []nic{on("uplink", "192.0.2.10/24"), on("prod.a", "198.51.100.64/24")}
	noted := p.withNote(&v1alpha1.MachineConfig{Description: "Ask Sam"}, p.withFloating(t.Context(), nics))
	assert.Equal(t, "Ask Sam\n\nmoorage-guest/1 net0=uplink,192.0.2.10/24 net0=uplink,192.0.2.9/24 net1=prod.a,198.51.100.64/24", noted.Description)
	assert.Len(t, nics[0].leases, 1, "the seed must not get it")
}
