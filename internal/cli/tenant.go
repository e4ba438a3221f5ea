package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/access"
)

const (
	// minValidity is the API server's.
	minValidity = 10 * time.Minute
	// rolesPatience is how long a tenant may take to get its roles.
	rolesPatience = time.Minute
)

// credentialOptions say what a tenant's kubeconfig is like.
type credentialOptions struct {
	server   string
	validFor time.Duration
}

func newTenantCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tenant",
		Short: "Add tenants, give them access, and see what they hold",
		Args:  noSubcommand,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SuggestionsMinimumDistance: 2,
	}
	var credential credentialOptions
	issue := &cobra.Command{
		Use:               "kubeconfig NAME",
		Short:             "Print a new kubeconfig with which a tenant reaches the management API",
		Example:           "  moorage tenant kubeconfig acme > acme.kubeconfig",
		Args:              oneArgument("name one tenant"),
		ValidArgsFunction: a.completeNamespace,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := credential.check(); err != nil {
				return usageError(cmd, err)
			}
			return a.printTenantKubeconfig(cmd.Context(), args[0], credential)
		},
	}
	credential.addFlags(issue)
	cmd.AddCommand(newTenantAddCommand(a), issue, newTenantUsageCommand(a), &cobra.Command{
		Use:               "revoke NAME",
		Short:             "End every kubeconfig that was issued to a tenant; its clusters keep running",
		Example:           "  moorage tenant revoke acme\n  moorage tenant kubeconfig acme > acme.kubeconfig",
		Args:              oneArgument("name one tenant"),
		ValidArgsFunction: a.completeNamespace,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.revokeTenant(cmd.Context(), args[0]) },
	})
	return cmd
}

func (o *credentialOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.server, "server", "", "the management API's `URL` as the tenant reaches it (default: as you do)")
	cmd.Flags().DurationVar(&o.validFor, "valid-for", 365*24*time.Hour, "how long the kubeconfig works, unless it is revoked")
}

func (o credentialOptions) check() error {
	if u, err := url.Parse(o.server); o.server != "" && (err != nil || u.Scheme != "https" || u.Host == "") {
		return fmt.Errorf("--server: %q is not a URL such as https://moorage.example.net:6443", o.server)
	}
	if o.validFor < minValidity {
		return fmt.Errorf("--valid-for must be at least %s", minValidity)
	}
	return nil
}

func findTenant(ctx context.Context, c client.Reader, name string) (*v1alpha1.ProxmoxTenant, error) {
	tenant := &v1alpha1.ProxmoxTenant{}
	err := c.Get(ctx, client.ObjectKey{Name: name}, tenant)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no tenant %s; `moorage status` lists them, and `moorage tenant add` makes one", name)
	}
	return tenant, err
}

func (a *app) printTenantKubeconfig(ctx context.Context, name string, options credentialOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	tenant, err := findTenant(ctx, c, name)
	if err != nil {
		return err
	}
	server, err := a.serverForTenant(c.config, options.server)
	if err != nil {
		return err
	}
	err = poll(ctx, rolesPatience, func() (bool, error) { return access.Granted(ctx, c, name) })
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("tenant %s has not been given its roles (%w); check that Moorage's controllers run", name, err)
	} else if err != nil {
		return err
	}
	token, err := access.Issue(ctx, c, tenant, options.validFor)
	if err != nil {
		return err
	}
	entry := "moorage-" + name
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{entry: server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: {Token: token.Secret}},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry, Namespace: name}},
		CurrentContext: entry,
	})
	if err != nil {
		return err
	}
	printLine(a.errOut, "The kubeconfig works until %s, or until `moorage tenant revoke %s`.", token.Expires.UTC().Format(time.RFC3339), name)
	_, err = a.out.Write(kubeconfig)
	return err
}

// serverForTenant copies how to trust the server, and nothing of who the operator is.
func (a *app) serverForTenant(own *rest.Config, address string) (*clientcmdapi.Cluster, error) {
	own = rest.AnonymousClientConfig(own)
	if err := rest.LoadTLSFiles(own); err != nil {
		return nil, err
	}
	server := &clientcmdapi.Cluster{Server: own.Host, TLSServerName: own.ServerName, CertificateAuthorityData: own.CAData, InsecureSkipTLSVerify: own.Insecure}
	u, err := url.Parse(own.Host)
	if err != nil {
		return nil, err
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // A name is no loopback address.
	switch local := ip.IsLoopback() || u.Hostname() == "localhost"; {
	case address != "":
		server.Server = address
		if local && server.TLSServerName == "" {
			server.TLSServerName = u.Hostname() // A forwarded port shows the certificate that was made for this machine.
		}
	case local:
		printLine(a.errOut, "warning: the kubeconfig names %s, so it works on this machine only; see --server in docs/tenants.md", own.Host)
	}
	return server, nil
}

func (a *app) revokeTenant(ctx context.Context, name string) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	switch revoked, err := access.Revoke(ctx, c, name); {
	case err != nil:
		return err
	case revoked:
		printLine(a.out, "Tenant %s's kubeconfigs stop working within 10 s. Those of its clusters are not affected.", name)
		return nil
	}
	if _, err := findTenant(ctx, c, name); err != nil {
		return err
	}
	printLine(a.out, "Tenant %s has no kubeconfig to revoke.", name)
	return nil
}
