package addon

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	callTimeout = 30 * time.Second
	userAgent   = "moorage-helm"
)

// server is the part of a kubeconfig that names no file and no program.
type server struct {
	URL, Name, Token string
	CA, Cert, Key    []byte
}

func serverOf(c *rest.Config) (s server, err error) {
	s = server{URL: c.Host, Name: c.ServerName, Token: c.BearerToken, CA: c.CAData, Cert: c.CertData, Key: c.KeyData}
	// A cluster that manages itself is reached as its pods reach it.
	if len(s.CA) == 0 && c.CAFile != "" {
		s.CA, err = os.ReadFile(c.CAFile)
	}
	return s, err
}

// connection is how Helm gets its clients.
type connection struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
	namespace string
}

func (s server) connect(namespace string) (*connection, error) {
	u, err := url.Parse(s.URL)
	if err != nil {
		return nil, err
	}
	own := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	config := &rest.Config{
		Host: s.URL, BearerToken: s.Token,
		TLSClientConfig: rest.TLSClientConfig{ServerName: s.Name, CAData: s.CA, CertData: s.Cert, KeyData: s.Key},
		UserAgent:       userAgent, Timeout: callTimeout, QPS: 50, Burst: 100, WarningHandler: rest.NoWarnings{},
		// A redirect must not lead into the operator's network.
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != own {
				return nil, fmt.Errorf("%s is not the cluster's API server", address)
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	direct, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(direct)
	return &connection{config: config, discovery: cached, mapper: restmapper.NewDeferredDiscoveryRESTMapper(cached), namespace: namespace}, nil
}

func (c *connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c *connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c *connection) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

// ToRawKubeConfigLoader gives Helm the default namespace, which is all that it asks of it.
func (c *connection) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}
