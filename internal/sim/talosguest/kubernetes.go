package talosguest

import (
	"context"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// privatePort is where the real API server listens, at the address of the member that runs it.
const privatePort = 16443

// noEgress sends the API server's calls to webhooks, Services and kubelets to a socket that does not exist.
const noEgress = `{"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration", "egressSelections": [
	{"name": "cluster", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": "no-pods-run-here"}}}},
	{"name": "controlplane", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": "no-way-out"}}}}]}`

// apiServer is one that is ready.
type apiServer struct {
	address netip.AddrPort
	admin   kubernetes.Interface
}

// hostKubernetes runs etcd, the API server and the controller manager, until one of them fails or ctx ends.
// There is no scheduler, since no pod could run.
func (p *controlPlane) hostKubernetes(ctx context.Context) error {
	c := p.disk.etcd.Load()
	c.hosting.Lock()
	defer c.hosting.Unlock()
	bin, err := p.findPrograms(ctx)
	if err != nil {
		return err
	}
	api := &apiServer{address: netip.AddrPortFrom(p.address, privatePort)}
	if api.admin, err = p.writeFiles(c.dir, "https://"+api.address.String()); err != nil {
		return err
	}
	store, err := embed.StartEtcd(etcdConfig(c.dir))
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	defer store.Close()
	defer p.all.change(func() { c.api = nil })

	programs, ctx := errgroup.WithContext(ctx)
	programs.Go(func() error { return runProgram(ctx, c.dir, filepath.Join(bin, "kube-apiserver"), p.apiServerFlags()) })
	programs.Go(func() error {
		for api.admin.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil {
			if !sleep(ctx, 200*time.Millisecond) {
				return ctx.Err()
			}
		}
		if err := p.applyManifests(ctx, api.admin); err != nil {
			return err
		}
		p.all.change(func() { c.api = api })
		p.printf("the API server is ready")
		return runProgram(ctx, c.dir, filepath.Join(bin, "kube-controller-manager"), p.controllerManagerFlags())
	})
	return programs.Wait()
}

// findPrograms stands for pulling the images. Any patch release of the minor will do.
func (p *controlPlane) findPrograms(ctx context.Context) (dir string, err error) {
	version, err := p.config.Cluster.APIServer.minor()
	if err != nil {
		return "", err
	}
	if p.all.findKubernetes != nil {
		return p.all.findKubernetes(ctx, version)
	}
	path, err := exec.LookPath("kube-apiserver")
	return filepath.Dir(path), err
}

func etcdConfig(dir string) *embed.Config {
	config := embed.NewConfig()
	config.Dir, config.LogLevel, config.EnableGRPCGateway, config.UnsafeNoFsync = filepath.Join(dir, "etcd"), "fatal", false, true
	config.ListenClientUrls, config.ListenPeerUrls = []url.URL{{Scheme: "unix", Path: filepath.Join(dir, "etcd.sock")}}, nil
	config.AdvertiseClientUrls, config.AdvertisePeerUrls = []url.URL{{Scheme: "unix", Host: "unused:1"}}, []url.URL{{Scheme: "unix", Host: "unused:2"}}
	config.InitialCluster, config.ElectionMs = config.InitialClusterFromName(config.Name), 5*config.TickMs
	return config
}

// runProgram returns why a program has ended. It is killed, as by a loss of power, when ctx ends.
func runProgram(ctx context.Context, dir, path string, flags map[string]string) error {
	output := &console{}
	cmd := exec.CommandContext(ctx, path, assignments("--", flags)...)
	cmd.Dir, cmd.Stderr, cmd.Env, cmd.SysProcAttr = dir, output, []string{}, diesWithParent()
	err := cmd.Run()
	lines := output.snapshot()
	// What follows the time and place of a log line stays the same from one attempt to the next.
	last := strings.Join(lines[max(0, len(lines)-1):], "")
	if _, message, logged := strings.Cut(last, "] "); logged {
		last = message
	}
	return fmt.Errorf("%s ended (%w): %s", filepath.Base(path), err, last)
}

// writeFiles writes what the programs' flags name, and returns an administrator's client.
func (p *controlPlane) writeFiles(dir, server string) (kubernetes.Interface, error) {
	type fields = map[string]any
	var errs []error
	write := func(name string, content []byte, err error) {
		errs = append(errs, err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	writeConfig := func(name, kind, listName string, list any) {
		text, err := json.Marshal(fields{"apiVersion": "apiserver.config.k8s.io/v1", "kind": kind, listName: list})
		write(name, text, err)
	}
	cluster, s := p.config.Cluster, p.secrets
	write("ca.crt", s.kubernetes.certPEM, nil)
	write("ca.key", s.kubernetes.keyPEM, nil)
	write("aggregator-ca.crt", s.aggregator.certPEM, nil)
	write("service-account.key", s.serviceAccountKey, nil)
	cert, key, err := s.kubernetes.issue(pkix.Name{CommonName: "kube-apiserver"}, p.apiServerNames()...)
	write("serving.pem", slices.Concat(cert, key), err)
	cert, key, err = s.aggregator.issue(pkix.Name{CommonName: "front-proxy-client"})
	write("front-proxy.pem", slices.Concat(cert, key), err)
	text, err := s.kubernetes.kubeconfig(cluster.Name, server, pkix.Name{CommonName: "system:kube-controller-manager"})
	write("controller-manager.kubeconfig", text, err)

	providers := []fields{{"identity": fields{}}}
	if cluster.SecretboxKey != "" {
		providers = slices.Insert(providers, 0, fields{"secretbox": fields{"keys": []fields{{"name": "key2", "secret": cluster.SecretboxKey}}}})
	}
	writeConfig("encryption.json", "EncryptionConfiguration", "resources", []fields{{"resources": []string{"secrets"}, "providers": providers}})
	writeConfig("admission.json", "AdmissionConfiguration", "plugins", cluster.APIServer.Admission)
	write("egress.json", []byte(noEgress), nil)

	text, err = s.kubernetes.kubeconfig(cluster.Name, server, administrator)
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(text)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return kubernetes.NewForConfig(config)
}

// apiServerNames includes the addresses of the other nodes that run, each of which would have a certificate of its own.
func (p *controlPlane) apiServerNames() []string {
	cluster := p.config.Cluster
	names := slices.Concat(cluster.APIServer.CertSANs, []string{
		cluster.ControlPlane.Endpoint.Hostname(), p.address.String(), "localhost",
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + cluster.Network.DNSDomain,
	})
	for _, subnet := range cluster.Network.ServiceSubnets {
		names = append(names, subnet.Masked().Addr().Next().String())
	}
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	for _, other := range p.all.running {
		if other != p && other.secrets.kubernetes.cert.Equal(p.secrets.kubernetes.cert) {
			names = append(names, other.address.String())
		}
	}
	return names
}

func (p *controlPlane) apiServerFlags() map[string]string {
	cluster := p.config.Cluster
	flags := map[string]string{
		"allow-privileged": "true", "anonymous-auth": "false", "enable-bootstrap-token-auth": "true", "profiling": "false",
		"authorization-mode": "Node,RBAC", "enable-admission-plugins": "NodeRestriction",
		"admission-control-config-file": "admission.json", "encryption-provider-config": "encryption.json",
		"client-ca-file": "ca.crt", "tls-cert-file": "serving.pem", "tls-private-key-file": "serving.pem",
		"requestheader-client-ca-file": "aggregator-ca.crt", "requestheader-allowed-names": "front-proxy-client",
		"requestheader-username-headers": "X-Remote-User", "requestheader-group-headers": "X-Remote-Group",
		"proxy-client-cert-file": "front-proxy.pem", "proxy-client-key-file": "front-proxy.pem",
		"service-account-issuer": cluster.ControlPlane.Endpoint.String(), "api-audiences": cluster.ControlPlane.Endpoint.String(),
		"service-account-key-file": "service-account.key", "service-account-signing-key-file": "service-account.key",
		"service-cluster-ip-range": joinSubnets(cluster.Network.ServiceSubnets),
	}
	maps.Copy(flags, cluster.APIServer.ExtraArgs)
	// The rest are not Talos's. They keep it on loopback, where an Endpoints object cannot point.
	maps.Copy(flags, map[string]string{
		"bind-address": p.address.String(), "advertise-address": p.address.String(), "secure-port": fmt.Sprint(privatePort),
		"etcd-servers": "unix://etcd.sock", "endpoint-reconciler-type": "none", "egress-selector-config-file": "egress.json",
	})
	return flags
}

func (p *controlPlane) controllerManagerFlags() map[string]string {
	cluster := p.config.Cluster
	flags := map[string]string{
		"controllers": "*,tokencleaner", "use-service-account-credentials": "true", "configure-cloud-routes": "false",
		"allocate-node-cidrs": "true", "cluster-cidr": joinSubnets(cluster.Network.PodSubnets),
		"service-cluster-ip-range":  joinSubnets(cluster.Network.ServiceSubnets),
		"cluster-signing-cert-file": "ca.crt", "cluster-signing-key-file": "ca.key",
		"root-ca-file": "ca.crt", "service-account-private-key-file": "service-account.key",
	}
	maps.Copy(flags, cluster.ControllerManager.ExtraArgs)
	// The rest are not Talos's: there is one of it, on a machine that it must leave alone.
	maps.Copy(flags, map[string]string{
		"kubeconfig": "controller-manager.kubeconfig", "leader-elect": "false", "secure-port": "0",
		"flex-volume-plugin-dir": "flexvolume", "kube-api-qps": "100", "kube-api-burst": "200",
	})
	return flags
}

func joinSubnets(subnets []netip.Prefix) string {
	var texts []string
	for _, subnet := range subnets {
		texts = append(texts, subnet.String())
	}
	return strings.Join(texts, ",")
}
