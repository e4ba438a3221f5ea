package upgrades

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

const day = 24 * time.Hour

// age moves Moorage's clock 400 days on. Kubernetes' programs keep the real time and would accept the old credentials,
// so the test itself refuses whatever has expired by Moorage's.
func (s *shop) age(t *testing.T) {
	end := calendar.Now().Add(400 * day)
	require.Error(t, s.certificatesValidAt(end), "nothing is renewed yet")
	machines, programs := s.machineIDs(), s.programs()
	s.Sim.ResetCalls()

	t.Log("Every certificate is renewed well before its year is over, and the bootstrap token always.")
	for _, days := range []time.Duration{300, 100} {
		calendar.Step(days * day)
		testkit.Eventually(t, func() error {
			calendar.Step(time.Hour) // A copy is made one round after its original.
			return errors.Join(s.certificatesValidAt(end), s.tokenValidAt(calendar.Now()), servesAt(t.Context(), s.config, end), servesAt(t.Context(), s.Env.Config, end))
		})
	}
	assert.Empty(t, s.Writes())
	assert.Equal(t, programs, s.programs(), "no program restarted")

	t.Log("The pool still grows, and keeps the machines that it had.")
	s.connect()
	edit(t, s.Env.Client, s.tenant, "quota: null")
	edit(t, s.Env.Client, s.pool, "minReplicas: 3")
	s.awaitNodes(3, kubebin.DefaultVersion, talos.DefaultVersion)
	s.AwaitReady(s.pool, s.cluster)
	assert.Len(t, s.machineIDs(), 3)
	assert.Subset(t, s.machineIDs(), machines)
}

func (s *shop) machineIDs() (ids []string) {
	for _, machine := range s.machines() {
		ids = append(ids, machine.Spec.ID)
	}
	return ids
}

// programs returns the records of the control plane's processes, which name each by its id and its start.
func (s *shop) programs() map[string]string {
	records := map[string]string{}
	s.readFiles(s.controlPlanes, records, func(path string) bool { return strings.Contains(path, "/run/") && filepath.Ext(path) == ".json" })
	require.NotEmpty(s.T, records)
	return records
}

func (s *shop) readFiles(dir string, into map[string]string, wanted func(path string) bool) {
	require.NoError(s.T, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if !wanted(path) {
			return nil
		}
		data, err := os.ReadFile(path)
		into[path] = string(data)
		return err
	}))
}

// certificatesValidAt looks wherever Moorage keeps one: its files, the tenant's Secrets and the cluster's.
func (s *shop) certificatesValidAt(at time.Time) error {
	texts := map[string]string{}
	for _, dir := range []string{s.controlPlanes, filepath.Dir(s.Env.State.Kubeconfig())} {
		s.readFiles(dir, texts, func(path string) bool { return filepath.Ext(path) == ".pem" || filepath.Base(path) == "kubeconfig" })
	}
	for namespace, c := range map[string]client.Client{s.Name: s.Env.Client, metav1.NamespaceSystem: s.api} {
		var secrets corev1.SecretList
		if err := c.List(s.T.Context(), &secrets, client.InNamespace(namespace)); err != nil {
			return err
		}
		for _, secret := range secrets.Items {
			for key, data := range secret.Data {
				texts[secret.Name+"/"+key] = string(data)
			}
		}
	}
	var expired []error
	var found string
	for name, text := range texts {
		block, _ := pem.Decode(append(pki.ClientOf([]byte(text)).Cert, text...))
		if block == nil || block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		require.NoError(s.T, err)
		if found += name + "\n"; certificate.NotAfter.Before(at) {
			expired = append(expired, fmt.Errorf("%s expires on %s", name, certificate.NotAfter))
		}
	}
	for _, name := range []string{s.Env.State.Kubeconfig(), "kube-scheduler.pem", "shop-kubeconfig/value", "admin.conf", "moorage-tunnel-agent/tls.crt"} {
		require.Contains(s.T, found, name)
	}
	return errors.Join(expired...)
}

func (s *shop) tokenValidAt(at time.Time) error {
	var tokens corev1.SecretList
	if err := s.api.List(s.T.Context(), &tokens, client.MatchingFields{"type": string(corev1.SecretTypeBootstrapToken)}); err != nil {
		return err
	}
	require.Len(s.T, tokens.Items, 1)
	expiry, err := time.Parse(time.RFC3339, string(tokens.Items[0].Data["expiration"]))
	if err == nil && expiry.Before(at) {
		err = fmt.Errorf("the bootstrap token expires on %s", expiry)
	}
	return err
}

// servesAt shakes hands with an API server as a client would whose clock shows that time.
func servesAt(ctx context.Context, config *rest.Config, at time.Time) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(config.CAData)
	dialer := tls.Dialer{Config: &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots, Time: func() time.Time { return at }}}
	connection, err := dialer.DialContext(ctx, "tcp", strings.TrimPrefix(config.Host, "https://"))
	if err != nil {
		return err
	}
	return connection.Close()
}
