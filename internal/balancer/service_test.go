package balancer

import (
	"encoding/json"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/gateway/protocol"
)

func serviceOf(t *testing.T, text string) *corev1.Service {
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol}, Ports: []corev1.ServicePort{{Protocol: corev1.ProtocolTCP, Port: 443, NodePort: 30443}},
	}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), service))
	return service
}

func TestWhatAGatewayIsToldOfAService(t *testing.T) {
	got, err := forwardingOf(serviceOf(t, `{
		metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "198.51.100.7/24, 2001:db8::/32"}},
		spec: {externalTrafficPolicy: Local, healthCheckNodePort: 30999, sessionAffinity: ClientIP}}`))
	require.NoError(t, err)
	assert.Equal(t, protocol.Forwarding{
		Ports: []protocol.Port{{Listen: 443, Node: 30443}}, HealthPort: 30999, Sticky: true,
		Sources: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("2001:db8::/32")},
	}, got)
}

func TestRefusals(t *testing.T) {
	for spec, want := range map[string]string{
		`ports: [{protocol: TCP, port: 5355, nodePort: 30000}]`:                           "port 5355 is the gateway's own",
		`ports: [{protocol: UDP, port: 53}]`:                                              "port 53 is UDP",
		`ports: [{protocol: TCP, port: 80, nodePort: 0}]`:                                 "port 80 has no node port",
		`ports: [{protocol: TCP, port: 80, nodePort: 65616}]`:                             "port 80 has no node port",
		`ports: [` + strings.Repeat("{},", maxPorts+1) + `]`:                              "at most 64 ports",
		`loadBalancerSourceRanges: ["10.0.0.0/8\nbind :22"]`:                              `"10.0.0.0/8\nbind :22" is not a CIDR`,
		`loadBalancerSourceRanges: [` + strings.Repeat("10.0.0.0/8,", maxSources+1) + `]`: "at most 128 source ranges",
	} {
		_, err := forwardingOf(serviceOf(t, "spec: {"+spec+"}"))
		assert.ErrorContains(t, err, want)
	}
	pinned, address := serviceOf(t, "spec: {loadBalancerIP: 198.51.100.7}"), netip.MustParseAddr("198.51.100.7")
	require.NoError(t, checkService(pinned, false, address))
	assert.ErrorContains(t, checkService(pinned, false, address.Next()), "remove spec.loadBalancerIP")
	assert.ErrorContains(t, checkService(pinned, true, address), "addresses are IPv6")
}

// The module with MetalLB's types has its chart too.
func TestTheValuesAreTheCharts(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "go.universe.tf/metallb").Output()
	require.NoError(t, err)
	read := func(name string) (fields map[string]any) {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "charts", metalLBChart().Name, name))
		require.NoError(t, err)
		require.NoError(t, yaml.Unmarshal(text, &fields))
		return fields
	}
	assert.Equal(t, metalLBChart().Version, read("Chart.yaml")["version"])
	var compare func(path []string, own, defaults map[string]any)
	compare = func(path []string, own, defaults map[string]any) {
		for key, value := range own {
			require.IsType(t, defaults[key], value, "%v %s", path, key)
			if inner, ok := value.(map[string]any); ok {
				compare(append(slices.Clone(path), key), inner, defaults[key].(map[string]any))
			}
		}
	}
	var values map[string]any
	require.NoError(t, json.Unmarshal([]byte(metalLBValues), &values))
	compare(nil, values, read("values.yaml"))
}
