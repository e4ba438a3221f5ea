package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/access"
	"moorage.dev/moorage/internal/poll"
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
	cmd := group(&cobra.Command{
		Use:   "tenant",
		Short: "Add tenants, give them access, and see what they hold",
	})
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

func (a *app) printTenantKubeconfig(ctx context.Context, name string, options credentialOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	tenant, err := findTenant(ctx, c, name)
	if err != nil {
		return err
	}
	server, err := access.ServerFrom(c.config, options.server)
	if err != nil {
		return err
	}
	if server.Local {
		a.warn("the kubeconfig names %s, so it works on this machine only; see --server in docs/tenants.md", c.config.Host)
	}
	err = poll.Until(ctx, rolesPatience, func() (bool, error) { return access.Granted(ctx, c, name) })
	if errors.Is(err, poll.ErrTimedOut) {
		return fmt.Errorf("tenant %s has not been given its roles (%w); check that Moorage's controllers run", name, err)
	} else if err != nil {
		return err
	}
	token, err := access.Issue(ctx, c, tenant, options.validFor)
	if err != nil {
		return err
	}
	kubeconfig, err := server.Kubeconfig(name, token)
	if err != nil {
		return err
	}
	printLine(a.errOut, "The kubeconfig works until %s, or until `moorage tenant revoke %s`.", token.Expires.UTC().Format(time.RFC3339), name)
	_, err = a.out.Write(kubeconfig)
	return err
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
