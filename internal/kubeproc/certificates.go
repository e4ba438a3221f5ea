package kubeproc

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/safefile"
)

// A .pem file holds a certificate with its key, so that one rename renews both. The programs read these files again
// while they run, so a renewal restarts nothing.
const (
	caCertFile            = "pki/ca.crt"
	caKeyFile             = "pki/ca.key"
	serviceAccountKeyFile = "pki/sa.key"
	servingFile           = "pki/kube-apiserver.pem"
	adminFile             = "pki/admin.pem"
)

const renewalInterval = time.Hour

var admin = pki.Leaf{CommonName: "moorage", Groups: []string{"system:masters"}}

func kubeconfigFile(program string) string { return "pki/" + program + ".kubeconfig" }

// writeCredentials brings everything in pki/ up to date.
func (c *Config) writeCredentials(now time.Time) error {
	if err := os.MkdirAll(c.path("pki"), 0o700); err != nil {
		return err
	}
	files := map[string][]byte{caCertFile: c.CA.Cert, caKeyFile: c.CA.Key, serviceAccountKeyFile: c.ServiceAccountKey}
	for _, program := range []string{controllerManager, scheduler} {
		kubeconfig, err := c.kubeconfigFor(program)
		if err != nil {
			return err
		}
		files[kubeconfigFile(program)] = kubeconfig
	}
	for name, data := range files {
		if err := safefile.Keep(c.path(name), data); err != nil {
			return err
		}
	}
	if err := c.writeAuthentication(); err != nil {
		return err
	}
	return c.renew(now)
}

// kubeconfigFor names the program's certificate by file, relative to the kubeconfig, so that it is read again.
func (c *Config) kubeconfigFor(program string) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{program: {Server: c.server(), CertificateAuthorityData: c.CA.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{program: {ClientCertificate: program + ".pem", ClientKey: program + ".pem"}},
		Contexts:       map[string]*clientcmdapi.Context{program: {Cluster: program, AuthInfo: program}},
		CurrentContext: program,
	})
}

// renew issues each certificate that is missing, outdated or near its end.
func (c *Config) renew(now time.Time) error {
	leaves := map[string]pki.Leaf{
		servingFile:                         {CommonName: apiServer, Names: c.servingNames()},
		adminFile:                           admin,
		"pki/" + controllerManager + ".pem": {CommonName: "system:" + controllerManager},
		"pki/" + scheduler + ".pem":         {CommonName: "system:" + scheduler},
	}
	if err := c.renewLeaves(c.CA, leaves, now); err != nil {
		return err
	}
	if c.TunnelPort != 0 {
		if err := c.renewTunnel(now); err != nil {
			return err
		}
	}
	return c.renewKubeconfig(now)
}

func (c *Config) renewLeaves(ca *pki.CA, leaves map[string]pki.Leaf, now time.Time) error {
	for name, leaf := range leaves {
		old, _ := os.ReadFile(c.path(name)) // what cannot be read is issued again
		if ca.Current(pki.SplitPEM(old), leaf, now) {
			continue
		}
		pair, err := ca.Issue(leaf, now)
		if err != nil {
			return err
		}
		if err := safefile.Keep(c.path(name), slices.Concat(pair.Cert, pair.Key)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) renewKubeconfig(now time.Time) error {
	if c.Kubeconfig == "" {
		return nil
	}
	old, _ := os.ReadFile(c.Kubeconfig)
	client, err := c.CA.Renew(pki.ClientOf(old), admin, now)
	if err != nil {
		return err
	}
	data, err := pki.Kubeconfig{Cluster: "moorage", User: "admin", Server: c.server(), CACert: c.CA.Cert, Client: client}.Marshal()
	if err != nil {
		return err
	}
	return safefile.Keep(c.Kubeconfig, data)
}

func (c *Config) servingNames() []string {
	return append([]string{
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + c.DNSDomain,
		c.ServiceCIDR.Masked().Addr().Next().String(), c.AdvertiseAddress.String(), c.dialAddress().String(),
	}, c.SANs...)
}

func (c *Config) keepRenewing(ctx context.Context) {
	tick := c.Clock.NewTicker(renewalInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C():
			if err := c.renew(c.Clock.Now()); err != nil {
				slog.Error("Cannot renew a control plane's certificates", "dir", c.Dir, "error", err)
			}
		}
	}
}
