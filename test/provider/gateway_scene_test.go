package provider

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// egressScene has a zone whose gateways report in.
type egressScene struct {
	*scene
	site   *v1alpha1.ProxmoxSite
	tenant *v1alpha1.ProxmoxTenant
	zone   *v1alpha1.ProxmoxNetworkZone
}

func newEgressScene(t *testing.T) *egressScene {
	guests := talosguest.New(talosguest.Options{})
	t.Cleanup(guests.Close)
	factory := httptest.NewServer(talosguest.Factory())
	t.Cleanup(factory.Close)
	s := &egressScene{scene: &scene{lab.New(t, sim.Options{Guests: guests})}}
	s.site, s.tenant, s.zone = s.Site(), s.Tenant(shared), s.Zone("200-209")
	debian := s.Image(shared)
	debian.Spec.URL = factory.URL + talosguest.DebianImagePath
	s.site.Spec.ControlPlaneAddress, s.zone.Spec.Egress = testkit.Loopback(t).String(), &v1alpha1.ZoneEgress{Image: debian.Name}
	s.upWith(s.site, s.tenant, debian, s.zone)
	return s
}

func (s *egressScene) createVPC(replicas int32, subnets ...string) *appsv1.VirtualPrivateCloud {
	vpc := s.VPC("prod", subnets...)
	vpc.Spec.Egress = appsv1.Egress{Enabled: true, Replicas: replicas}
	s.Create(vpc)
	return vpc
}

// awaitEgress waits for the condition's status, reason and message to hold the words.
func (s *egressScene) awaitEgress(vpc *appsv1.VirtualPrivateCloud, words ...string) {
	s.T.Helper()
	s.AwaitCondition(vpc, appsv1.EgressReadyCondition, func(c *metav1.Condition) bool {
		return c.ObservedGeneration == vpc.Generation && lab.HasAll(fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message), words)
	})
}

// awaitGateways waits until there are just so many, all running and none of them among the former.
func (s *egressScene) awaitGateways(count int, former ...v1alpha1.ProxmoxMachine) []v1alpha1.ProxmoxMachine {
	s.T.Helper()
	var machines v1alpha1.ProxmoxMachineList
	testkit.Eventually(s.T, func() error {
		err := s.Env.Client.List(s.T.Context(), &machines, client.InNamespace(s.Name), client.HasLabels{v1alpha1.GatewayLabel})
		for i := range machines.Items {
			m := &machines.Items[i]
			if err = errors.Join(err, s.Ready(m)); slices.ContainsFunc(former, func(f v1alpha1.ProxmoxMachine) bool { return f.Name == m.Name }) {
				return fmt.Errorf("%s is still there", m.Name)
			}
		}
		if len(machines.Items) != count {
			return errors.Join(err, fmt.Errorf("there are %d gateways", len(machines.Items)))
		}
		return err
	})
	return machines.Items
}

// fewestRunning replays the starts and stops since the last ResetCalls.
func (s *egressScene) fewestRunning(atFirst int) int {
	running, fewest := atFirst, atFirst
	changed := map[string]bool{}
	for _, call := range s.Calls("POST ") {
		if changed[call.Path] {
			continue
		}
		switch changed[call.Path] = true; {
		case strings.HasSuffix(call.Path, "/status/start"):
			running++
		case strings.HasSuffix(call.Path, "/status/stop"):
			running--
		}
		fewest = min(fewest, running)
	}
	require.Equal(s.T, atFirst, running)
	require.NotEmpty(s.T, s.Calls("/status/stop"))
	return fewest
}

// configOf asks for a gateway's configuration as the gateway does, with what its seed holds. It passes for the holder.
func (s *egressScene) configOf(m *v1alpha1.ProxmoxMachine) (config protocol.Config) {
	secret := &corev1.Secret{}
	require.NoError(s.T, s.Env.Client.Get(s.T.Context(), client.ObjectKey{Namespace: s.Name, Name: m.Spec.Standalone.UserDataSecret}, secret))
	var seed struct {
		Files []struct{ Content string } `json:"write_files"`
	}
	var identity protocol.Identity
	require.NoError(s.T, yaml.Unmarshal(secret.Data["value"], &seed))
	require.NoError(s.T, json.Unmarshal([]byte(seed.Files[0].Content), &identity))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(identity.CA))
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, "https://"+identity.Endpoint+protocol.SyncPath, strings.NewReader(`{"version": "any", "holding": true}`))
	require.NoError(s.T, err)
	request.Header.Set("Authorization", "Bearer "+identity.Token)
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: protocol.ServerName}}
	response, err := transport.RoundTrip(request)
	require.NoError(s.T, err)
	defer func() { _ = response.Body.Close() }()
	require.NoError(s.T, json.NewDecoder(response.Body).Decode(&config))
	return config
}
