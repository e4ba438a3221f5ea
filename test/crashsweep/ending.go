package crashsweep

import (
	"fmt"
	"regexp"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// ending is what a run leaves in Proxmox and Kubernetes, without what differs between any two runs.
type ending map[string]string

// finish makes sure that the end is one of rest, and returns it.
func (r *Run) finish(check func(*Run)) ending {
	writes := r.Writes()
	r.restart()
	r.wire.arm(nil)
	require.NoError(r.T, r.round(nil))
	require.Equal(r.T, writes, r.Writes(), "a restart after the end wrote to Proxmox")
	if check != nil {
		check(r)
	}
	end := ending{}
	for key, value := range r.Own() {
		// Two uploads may differ only in their UUIDs.
		end[anonymous(key)] += anonymous(fence.ReplaceAllString(value, ""))
	}
	var pools v1alpha1.AddressPoolList
	var claims ipamv1.IPAddressClaimList
	var addresses ipamv1.IPAddressList
	for _, list := range []client.ObjectList{&pools, &claims, &addresses} {
		require.NoError(r.T, r.process.client.List(r.T.Context(), list))
	}
	require.Len(r.T, addresses.Items, len(claims.Items), "an address outlived its claim")
	secret := r.TokenSecret(r.TenantToken())
	require.NoError(r.T, client.IgnoreNotFound(r.Read(secret)))
	end["kubernetes"] = fmt.Sprintf("%d pools, %d claims, %d addresses, token %q",
		len(pools.Items), len(claims.Items), len(addresses.Items), anonymous(string(secret.Data[v1alpha1.TokenIDKey])))
	return end
}

func (r *Run) endsAs(want ending) {
	r.T.Helper()
	require.Empty(r.T, cmp.Diff(want, r.finish(nil)), "the end differs from the undisturbed run's (-want +got)")
}

// incidental matches a lab's name, a UUID, a MAC address, a checksum, a time, a WWN and the end of a rotated token's name.
var incidental = regexp.MustCompile(`lab\d{5}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|([0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2}|[0-9a-f]{64}|ctime=\d+|wwn=0x\w+|\.r[0-9a-f]{8}`)

// fence matches what is left in a worker's notes by an attach that was given up.
var fence = regexp.MustCompile(`\\n\\nmoorage-fence/1 \w+`)

func anonymous(text string) string { return incidental.ReplaceAllString(text, "X") }
