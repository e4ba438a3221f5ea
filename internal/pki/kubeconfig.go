package pki

import (
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// AdminKubeconfigSuffix follows a Cluster's name in that of the Secret with its administrators' kubeconfigs.
const AdminKubeconfigSuffix = "-admin-kubeconfig"

// Kubeconfig is a self-contained kubeconfig with one cluster and one user.
type Kubeconfig struct {
	// Cluster and User only label the entries.
	Cluster, User string
	// Server is the API server's URL.
	Server string
	// CACert is the authority that the server's certificate comes from, in PEM.
	CACert []byte
	Client KeyPair
}

// Marshal returns the kubeconfig as YAML.
func (k Kubeconfig) Marshal() ([]byte, error) {
	// The user's entry bears the cluster's name so that several of these files can be merged.
	name := k.User + "@" + k.Cluster
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{k.Cluster: {Server: k.Server, CertificateAuthorityData: k.CACert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: k.Client.Cert, ClientKeyData: k.Client.Key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: k.Cluster, AuthInfo: name}},
		CurrentContext: name,
	})
}

// ClientOf returns the client certificate in a kubeconfig's current context. Without one the pair is empty, which
// is never Current.
func ClientOf(kubeconfig []byte) KeyPair {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return KeyPair{}
	}
	user := config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo]
	if user == nil {
		return KeyPair{}
	}
	return KeyPair{Cert: user.ClientCertificateData, Key: user.ClientKeyData}
}
