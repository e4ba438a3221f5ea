package hostjoin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const usualDomain = "cluster.local"

// cluster is what a kubelet must know of the cluster that it joins.
type cluster struct {
	kubernetes.Interface
	id                 string
	server, serverName string
	authority          []byte
	version            *version.Version
	dns                []string
	domain             string
	// localAddress is this host's end of a connection to the API server.
	localAddress netip.Addr
}

func connect(ctx context.Context, config *rest.Config) (*cluster, error) {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	system, err := clients.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("%w; the kubeconfig must be an administrator's", err)
	}
	return &cluster{Interface: clients, id: string(system.UID), server: config.Host, serverName: config.ServerName}, nil
}

// survey fills in the rest. The options' DNS settings, if any, stand in for the cluster's.
func (c *cluster) survey(ctx context.Context, config *rest.Config, options Options) error {
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	if c.authority = config.CAData; len(c.authority) == 0 {
		return errors.New("the kubeconfig has no certificate authority, by which the kubelet would know its API server; use the one that `moorage bootstrap` wrote")
	}
	info, err := c.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	if c.version, err = version.ParseGeneric(info.GitVersion); err != nil {
		return fmt.Errorf("the API server's version: %w", err)
	}
	names, err := c.meetServer(ctx, config)
	if err != nil {
		return err
	}
	if c.domain = cmp.Or(options.ClusterDomain, domainIn(names)); c.domain == "" {
		return errors.New("the API server's certificate has no name kubernetes.default.svc.DOMAIN; pass --cluster-domain")
	}
	if c.dns = options.ClusterDNS; len(c.dns) > 0 {
		return nil
	}
	service, err := c.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("cannot find the cluster's DNS server: %w; pass --cluster-dns", err)
	}
	if c.dns = service.Spec.ClusterIPs; net.ParseIP(service.Spec.ClusterIP) == nil {
		return errors.New("the Service kube-dns has no address; pass --cluster-dns")
	}
	return nil
}

// meetServer returns the names in the API server's certificate, and notes the address from which this host reached it.
func (c *cluster) meetServer(ctx context.Context, config *rest.Config) ([]string, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		local, _ := netip.ParseAddrPort(info.Conn.LocalAddr().String())
		c.localAddress = local.Addr()
	}})
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Discovery().RESTClient().Get().AbsPath("/version").URL().String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.TLS == nil {
		return nil, fmt.Errorf("%s does not use TLS; use the kubeconfig that `moorage bootstrap` wrote", c.server)
	}
	return response.TLS.PeerCertificates[0].DNSNames, nil
}

// domainIn prefers an unusual domain, since some installers add the usual one regardless.
func domainIn(names []string) (domain string) {
	for _, name := range names {
		if found, ok := strings.CutPrefix(name, "kubernetes.default.svc."); ok && (domain == "" || domain == usualDomain) {
			domain = found
		}
	}
	return domain
}
