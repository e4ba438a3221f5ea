package talosguest

import (
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// noEgress sends the API server's calls to webhooks, Services and kubelets to a socket that does not exist.
const noEgress = `{"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration", "egressSelections": [
	{"name": "cluster", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": "no-pods-run-here"}}}},
	{"name": "controlplane", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": "no-way-out"}}}}]}`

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
