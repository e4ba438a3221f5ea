package controlplane

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"flag"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/tcp"
	"moorage.dev/moorage/internal/testkit"
)

func TestPickPort(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		free := rapid.SliceOfN(rapid.Int32Range(firstPort-2, firstPort+portCount+1), 0, 3).Draw(t, "free")
		port, ok := pickPort(firstPort, rapid.Int32Range(0, portCount-1).Draw(t, "offset"), func(port int32) bool { return slices.Contains(free, port) })
		usable := slices.DeleteFunc(free, func(port int32) bool { return port < firstPort || port >= firstPort+portCount })
		require.Equal(t, len(usable) > 0, ok)
		require.Equal(t, ok, slices.Contains(usable, port))
	})
}

func TestAKernelWithoutNamespaces(t *testing.T) {
	dir := t.TempDir()
	unconfined, refusal := decideConfinement(syscall.EPERM, dir, false)
	assert.ErrorContains(t, unconfined, "allow user namespaces")
	assert.NoError(t, refusal)
	_, refusal = decideConfinement(syscall.EPERM, dir, true)
	assert.ErrorContains(t, refusal, "would run as root")
	_, refusal = decideConfinement(kubeproc.ErrInconclusive, dir, false)
	require.Error(t, refusal)
	assert.True(t, condition.From(refusal).Poll)

	require.NoError(t, os.WriteFile(filepath.Join(dir, kubeproc.ConfinedFile), nil, 0o600))
	_, refusal = decideConfinement(syscall.EPERM, dir, false)
	assert.ErrorContains(t, refusal, "has run confined")
}

func TestOnlyBinariesAndFlagsAreRejected(t *testing.T) {
	good := kubeproc.Config{Dir: t.TempDir(), APIServerFlags: []string{"--event-ttl=1h"}}
	bad := good
	bad.APIServerFlags = []string{"--event-ttl=soon"}
	stands := func(config kubeproc.Config) bool {
		found, err := rejected(config)
		require.NoError(t, err)
		return found != nil
	}
	require.Error(t, reject(bad, good, startProblem(kubeproc.ErrPortInUse)))
	assert.False(t, stands(bad), "the flags did not take the port")
	require.Error(t, reject(good, good, startProblem(syscall.ENOSPC)))
	assert.False(t, stands(good), "these flags have served")

	require.Error(t, reject(bad, good, startProblem(syscall.EINVAL)))
	bad.SANs, bad.AdvertiseAddress = []string{"shop.example.net"}, testkit.Loopback(t)
	assert.True(t, stands(bad))
	bad.Binaries.Version = "v1.99.0"
	assert.False(t, stands(bad))
}

func TestAddresses(t *testing.T) {
	local := testkit.Loopback(t)
	for text, want := range map[string]netip.Addr{local.String(): local, "203.0.113.77": everywhere} {
		_, listen, err := addresses(t.Context(), text)
		require.NoError(t, err)
		assert.Equal(t, want, listen)
	}
	for _, text := range []string{"", "0.0.0.0", "::", "224.0.0.1"} {
		_, _, err := addresses(t.Context(), text)
		assert.ErrorContains(t, err, "cannot be dialled", text)
	}
}

func TestFlags(t *testing.T) {
	flags, err := apiServerFlags(v1alpha1.LocalAPIServer{ExtraArgs: []string{
		"--event-ttl=2h", "--enable-admission-plugins=AlwaysPullImages,EventRateLimit", "--kubelet-preferred-address-types=Hostname",
		"--token-auth-file=/hunter2", "--event-ttl", "hunter2", "--event_ttl=1h", "--event-ttl=1h\n--v=9", "--oidc-issuer-url=https://hunter2",
	}})
	assert.Equal(t, []string{
		"--event-ttl=2h", "--enable-admission-plugins=AlwaysPullImages", "--kubelet-preferred-address-types=Hostname",
		"--allow-privileged=true", "--enable-bootstrap-token-auth=true",
	}, flags)
	require.ErrorContains(t, err,
		`without --token-auth-file, --event-ttl, extraArgs[5], extraArgs[6], --event-ttl, --oidc-issuer-url, admission controller "EventRateLimit";`)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAllowedFlagsExistAndAreDocumented(t *testing.T) {
	help, err := exec.CommandContext(t.Context(), testkit.Program(t, "kube-apiserver"), "--help").Output()
	require.NoError(t, err)
	docs, err := os.ReadFile("../../docs/control-planes.md")
	require.NoError(t, err)
	for _, name := range allowedFlags {
		assert.True(t, strings.Contains(string(help), " --"+name+" "), name)
		assert.True(t, strings.Contains(string(docs), "`--"+name+"`"), name)
	}
	for _, name := range allowedAdmission {
		assert.True(t, strings.Contains(string(help), " "+name), name)
	}
}

func FuzzFlags(f *testing.F) {
	for _, seed := range []string{"--event-ttl=1h", "--tls-cert-file=x", "--enable-admission-plugins=A,Priority", "-", "--="} {
		f.Add(seed)
	}
	fixed := []string{"enable-admission-plugins", "kubelet-preferred-address-types", "allow-privileged", "enable-bootstrap-token-auth"}
	f.Fuzz(func(t *testing.T, arg string) {
		flags, _ := apiServerFlags(v1alpha1.LocalAPIServer{ExtraArgs: []string{arg}})
		for _, passed := range flags {
			name, _, ok := strings.Cut(strings.TrimPrefix(passed, "--"), "=")
			require.True(t, ok && !strings.ContainsAny(passed, "\x00\n"), passed)
			require.Contains(t, slices.Concat(allowedFlags, fixed), name)
		}
	})
}

func TestRequestsThatNoKubeletMakes(t *testing.T) {
	type spec = certificatesv1.CertificateSigningRequestSpec
	_, key, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	check := func(edit func(*spec, *x509.CertificateRequest)) error {
		template := &x509.CertificateRequest{
			Subject: pkix.Name{CommonName: "system:node:w", Organization: []string{nodesGroup}}, DNSNames: []string{"w"},
		}
		csr := spec{
			SignerName: certificatesv1.KubeletServingSignerName, Username: "system:node:w", Groups: []string{nodesGroup},
			Usages: []certificatesv1.KeyUsage{"digital signature", "key encipherment", "server auth"},
		}
		edit(&csr, template)
		der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
		require.NoError(t, err)
		csr.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
		request, err := readRequest(csr, "system:bootstrap:abcdef")
		if err != nil {
			return err
		}
		return request.within([]clusterv1.MachineAddress{{Type: clusterv1.MachineHostName, Address: "w"}})
	}
	bootstrapAs := func(user string) func(*spec, *x509.CertificateRequest) {
		return func(s *spec, r *x509.CertificateRequest) {
			s.SignerName, s.Usages[2], r.DNSNames = certificatesv1.KubeAPIServerClientKubeletSignerName, "client auth", nil
			s.Username, s.Groups = user, []string{bootstrapGroup}
		}
	}
	require.NoError(t, check(func(*spec, *x509.CertificateRequest) {}))
	require.NoError(t, check(bootstrapAs("system:bootstrap:abcdef")))
	for name, edit := range map[string]func(*spec, *x509.CertificateRequest){
		"another token":  bootstrapAs("system:bootstrap:ghijkl"),
		"another signer": func(s *spec, _ *x509.CertificateRequest) { s.SignerName = certificatesv1.KubeAPIServerClientSignerName },
		"another usage":  func(s *spec, _ *x509.CertificateRequest) { s.Usages = append(s.Usages, "client auth") },
		"another node":   func(s *spec, _ *x509.CertificateRequest) { s.Username = "system:node:x" },
		"not a node":     func(s *spec, _ *x509.CertificateRequest) { s.Groups = nil },
		"another group": func(_ *spec, r *x509.CertificateRequest) {
			r.Subject.Organization = []string{nodesGroup, "system:masters"}
		},
		"another name": func(_ *spec, r *x509.CertificateRequest) { r.DNSNames = []string{"w", "kubernetes"} },
		"no name":      func(_ *spec, r *x509.CertificateRequest) { r.DNSNames = nil },
		"an email":     func(_ *spec, r *x509.CertificateRequest) { r.EmailAddresses = []string{"w@example.com"} },
	} {
		assert.Error(t, check(edit), name)
	}
}

func TestTrustListenersMakeWayForOneOnEveryAddress(t *testing.T) {
	ctx, local := t.Context(), testkit.Loopback(t)
	port, err := kubeproc.FreePort(ctx, everywhere)
	require.NoError(t, err)
	near, far := types.NamespacedName{Name: "near"}, types.NamespacedName{Name: "far"}
	clustersAt := clusterFinder(func(context.Context, netip.Addr) ([]types.NamespacedName, error) {
		return []types.NamespacedName{near, far}, nil
	})
	service := newTrustService(clustersAt)
	service.port = uint16(port)
	defer service.close()
	serve := func(key types.NamespacedName, listen netip.Addr) error {
		return service.add(ctx, key, listen, trustEntry{cluster: key, domain: talos.TrustDomain{Names: []string{key.Name}}})
	}
	listening := func(address netip.Addr) bool { return tcp.TryListen(ctx, address, service.port) != nil }
	elsewhere := testkit.Loopback(t)

	require.NoError(t, serve(near, local))
	require.NoError(t, serve(far, everywhere))
	assert.True(t, listening(elsewhere))
	domain, err := clustersAt.choose(ctx, service.entriesAt(everywhere), "near", local)
	require.NoError(t, err)
	assert.Equal(t, []string{"near"}, domain.Names)
	_, err = clustersAt.choose(ctx, service.entriesAt(everywhere), "", local)
	assert.ErrorContains(t, err, "2 clusters match", "two clusters have a machine at the caller's address")

	service.forget(far)
	assert.True(t, listening(local))
	assert.False(t, listening(elsewhere))

	other := newTrustService(clustersAt)
	other.port = service.port
	defer other.close()
	require.NoError(t, other.add(ctx, near, elsewhere, trustEntry{}))
	assert.ErrorIs(t, serve(far, everywhere), syscall.EADDRINUSE)
	assert.True(t, listening(local), "the others are still served")
}
