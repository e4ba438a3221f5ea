package hostjoin

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/version"
)

func TestReservations(t *testing.T) {
	memory, cpu := memorySupply(64<<30), cpuSupply(16)
	for _, c := range []struct {
		supply              supply
		text, want, refusal string
	}{
		{supply: memory, text: DefaultReservation, want: "48Gi"},
		{supply: memory, text: "63Gi", want: "63Gi"},
		{supply: memory, text: "0", want: "0"},
		{supply: cpu, text: DefaultReservation, want: "12"},
		{supply: cpu, text: "1.5", want: "1500m"},
		{supply: memory, text: "100%", refusal: "--reserve-memory 100% leaves pods less than 1Gi of this host's 64Gi"},
		{supply: cpu, text: "99999999999999P", refusal: "leaves pods less than 250m of this host's 16"},
		{supply: memory, text: "48", refusal: "such as 48Gi"},
		{supply: memory, text: "48 GB", refusal: "such as 48Gi"},
		{supply: cpu, text: "-1", refusal: "--reserve-cpu"},
		{supply: cpu, text: "-1%", refusal: "--reserve-cpu"},
	} {
		got, err := c.supply.reserve(c.text)
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal)
		} else if assert.NoError(t, err) {
			assert.Equal(t, c.want, got.String())
		}
	}
}

func FuzzReservation(f *testing.F) {
	for _, text := range []string{"75%", "48Gi", "1e999999999", "255%", "0.0001"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range []supply{memorySupply(64 << 30), cpuSupply(16)} {
			if got, err := s.reserve(text); err == nil {
				assert.GreaterOrEqual(t, got.Sign(), 0)
				assert.LessOrEqual(t, got.ScaledValue(s.scale), s.total-s.forPods)
			}
		}
	})
}

func TestDomainComesFromTheCertificate(t *testing.T) {
	assert.Empty(t, domainIn([]string{"kubernetes.default.svc", "localhost"}))
	assert.Equal(t, "cluster.local", domainIn([]string{"kubernetes", "kubernetes.default.svc.cluster.local"}))
	assert.Equal(t, "cozy.local", domainIn([]string{"kubernetes.default.svc.cluster.local", "kubernetes.default.svc.cozy.local"}))
	assert.Equal(t, "cozy.local", domainIn([]string{"kubernetes.default.svc.cozy.local", "kubernetes.default.svc.cluster.local"}))
}

func TestVersionSkew(t *testing.T) {
	for kubelet, want := range map[string]bool{"1.34.9": true, "1.31.0": true, "1.30.9": false, "1.35.0": false, "2.34.0": false} {
		assert.Equal(t, want, fits(version.MustParse(kubelet), version.MustParse("1.34.3")), kubelet)
	}
}

func TestTextThatCouldReachAUnitIsRefused(t *testing.T) {
	_, err := Options{Name: "pve1 --anonymous-auth"}.nodeName(nil)
	assert.ErrorContains(t, err, "cannot name a Node")
	_, err = Options{Name: "pve2"}.nodeName(&record{Node: "pve1"})
	assert.ErrorContains(t, err, "has joined as pve1")
	_, err = Options{Address: "2001:db8::1%x --anonymous-auth"}.nodeAddress(netip.Addr{})
	assert.ErrorContains(t, err, "--address")
	_, err = Options{}.nodeAddress(netip.MustParseAddr("127.0.0.1"))
	assert.ErrorContains(t, err, "pass --address")
}

func TestRecord(t *testing.T) {
	r, err := parseRecord([]byte(`{"format": 1, "node": "pve1", "cluster": "a", "newDirs": ["/opt/cni", "/etc/pve"], "sysctls": {"kernel/panic": "0\n"}}`))
	require.NoError(t, err)
	assert.Equal(t, &record{Format: 1, Node: "pve1", Cluster: "a", NewDirs: []string{"/opt/cni"}, Sysctls: map[string]string{"kernel/panic": "0\n"}}, r)
	_, err = parseRecord([]byte(`{"format": 2}`))
	assert.ErrorContains(t, err, "has format 2")
	_, err = parseRecord(nil)
	assert.ErrorContains(t, err, "is damaged")
}
