package kubeproc

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"time"

	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/tunnel"
)

// KubeletClient is the user as which the API server calls kubelets.
const KubeletClient = "kube-apiserver-kubelet-client"

const (
	// tunnelArgument, before an address, makes a copy of this program a tunnel server in its working directory.
	tunnelArgument = "--run-embedded-tunnel"
	tunnelSockets  = "sockets/tunnel"
	tunnelSocket   = tunnelSockets + "/socket"
	// tunnelPKI is apart, because the tunnel needs none of the cluster's other keys.
	tunnelPKI         = "pki/tunnel"
	tunnelCAFile      = tunnelPKI + "/ca.crt"
	tunnelServingFile = tunnelPKI + "/server.pem"

	egressFile        = "pki/egress.yaml"
	kubeletClientFile = "pki/kubelet-client.pem"
	proxyCACertFile   = "pki/front-proxy-ca.crt"
	proxyCAFile       = "pki/front-proxy-ca.pem"
	proxyClientFile   = "pki/front-proxy-client.pem"
	proxyClient       = "front-proxy-client"
)

// egress sends all but etcd's traffic through the tunnel. "cluster" covers kubelets, pods, Services and APIServices.
// A webhook that is given by URL, for admission or conversion, uses "controlplane".
const egress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: GRPC, transport: {uds: {udsName: ` + tunnelSocket + `}}}
- name: controlplane
  connection: {proxyProtocol: GRPC, transport: {uds: {udsName: ` + tunnelSocket + `}}}
`

var tunnelFlags = []string{
	"--egress-selector-config-file=" + egressFile,
	"--kubelet-certificate-authority=" + caCertFile,
	"--kubelet-client-certificate=" + kubeletClientFile,
	"--kubelet-client-key=" + kubeletClientFile,
	// Endpoints rather than cluster addresses, so that an agent needs no kube-proxy.
	"--enable-aggregator-routing=true",
	"--proxy-client-cert-file=" + proxyClientFile,
	"--proxy-client-key-file=" + proxyClientFile,
	"--requestheader-client-ca-file=" + proxyCACertFile,
	"--requestheader-allowed-names=" + proxyClient,
	"--requestheader-username-headers=X-Remote-User",
	"--requestheader-group-headers=X-Remote-Group",
	"--requestheader-extra-headers-prefix=X-Remote-Extra-",
}

func (c *Config) tunnelArgs() []string {
	return []string{tunnelArgument, netip.AddrPortFrom(c.ListenAddress, uint16(c.TunnelPort)).String()}
}

func runTunnel(ctx context.Context, address string) error {
	return tunnel.Serve(ctx, tunnelSocket, address, tunnel.Credentials{CAFile: tunnelCAFile, CertFile: tunnelServingFile, KeyFile: tunnelServingFile})
}

// renewTunnel keeps the files that the tunnel, and the API server's calls through it, need.
func (c *Config) renewTunnel(now time.Time) error {
	if err := os.MkdirAll(c.path(tunnelPKI), 0o700); err != nil {
		return err
	}
	proxyCA, err := c.proxyCA(now)
	if err != nil {
		return err
	}
	for name, data := range map[string][]byte{egressFile: []byte(egress), tunnelCAFile: c.CA.Cert, proxyCACertFile: proxyCA.Cert} {
		if err := safefile.Keep(c.path(name), data); err != nil {
			return err
		}
	}
	if err := c.renewLeaves(proxyCA, map[string]pki.Leaf{proxyClientFile: {CommonName: proxyClient}}, now); err != nil {
		return err
	}
	return c.renewLeaves(c.CA, map[string]pki.Leaf{
		tunnelServingFile: {CommonName: tunnelServer, Names: []string{c.AdvertiseAddress.String()}},
		kubeletClientFile: {CommonName: KubeletClient},
	}, now)
}

// proxyCA is not part of the cluster's identity: aggregated API servers learn a new one from the cluster itself.
func (c *Config) proxyCA(now time.Time) (*pki.CA, error) {
	old, _ := os.ReadFile(c.path(proxyCAFile)) // what cannot be read is made again
	if ca, err := pki.ParseCA(pki.SplitPEM(old)); err == nil {
		return ca, nil
	}
	ca, err := pki.NewCA("front-proxy-ca", now)
	if err != nil {
		return nil, fmt.Errorf("making the aggregation layer's authority: %w", err)
	}
	return ca, safefile.Keep(c.path(proxyCAFile), slices.Concat(ca.Cert, ca.Key))
}
