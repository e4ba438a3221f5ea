package access

import (
	"net/netip"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Server is the management API as a tenant reaches it.
type Server struct {
	// Local is set if its address works only on this machine.
	Local bool

	cluster *clientcmdapi.Cluster
}

// ServerFrom copies how the operator trusts the server, and nothing of who the operator is. address, if given,
// replaces the operator's.
func ServerFrom(own *rest.Config, address string) (Server, error) {
	own = rest.AnonymousClientConfig(own)
	if err := rest.LoadTLSFiles(own); err != nil {
		return Server{}, err
	}
	cluster := &clientcmdapi.Cluster{Server: own.Host, TLSServerName: own.ServerName, CertificateAuthorityData: own.CAData, InsecureSkipTLSVerify: own.Insecure}
	u, err := url.Parse(own.Host)
	if err != nil {
		return Server{}, err
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // A name is no loopback address.
	local := ip.IsLoopback() || u.Hostname() == "localhost"
	if address == "" {
		return Server{Local: local, cluster: cluster}, nil
	}
	cluster.Server = address
	if local && cluster.TLSServerName == "" {
		cluster.TLSServerName = u.Hostname() // A forwarded port shows the certificate that was made for this machine.
	}
	return Server{cluster: cluster}, nil
}

// Kubeconfig returns the file with which a tenant uses a token.
func (s Server) Kubeconfig(tenant string, token Token) ([]byte, error) {
	entry := "moorage-" + tenant
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{entry: s.cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: {Token: token.Secret}},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry, Namespace: tenant}},
		CurrentContext: entry,
	})
}
