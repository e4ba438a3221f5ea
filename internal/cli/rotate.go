package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

type rotateOptions struct {
	now, all, wait bool
	tokenID        string
	timeout        time.Duration // 0 means forever
}

func newRotateCommand(a *app) *cobra.Command {
	var options rotateOptions
	cmd := group(&cobra.Command{
		Use:   "rotate",
		Short: "Replace Proxmox tokens, without a failed call",
		Long: "Replace Proxmox tokens. The new one is stored once it has the old one's rights, and the old one is revoked after an\n" +
			"overlap, when its tasks have ended. A site's spec.tokenRotation has this done regularly.",
	})
	cmd.PersistentFlags().BoolVar(&options.now, "now", false, "revoke the old token at once, as after a leak; a call under way may fail, and is repeated")
	cmd.PersistentFlags().DurationVar(&options.timeout, "timeout", defaultTimeout, "how long to wait for the old tokens to be revoked; 0 means forever")

	tenants := &cobra.Command{
		Use:     "tenant (NAME... | --all)",
		Short:   "Replace tenants' tokens",
		Example: "  moorage rotate tenant acme\n  moorage rotate tenant --all --now",
		Args: func(cmd *cobra.Command, args []string) error {
			if options.all == (len(args) > 0) {
				return usageError(cmd, errors.New("name the tenants, or pass --all"))
			}
			return nil
		},
		ValidArgsFunction: a.completeNamespace,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.rotateTenants(cmd.Context(), args, options) },
	}
	tenants.Flags().BoolVar(&options.all, "all", false, "every tenant whose token Moorage issued")
	tenants.Flags().BoolVar(&options.wait, "wait", true, "wait until the old tokens are revoked")

	sites := &cobra.Command{
		Use:               "site [NAME]",
		Short:             "Replace a site's operator and inventory tokens, with an administrator's",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeSite,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.rotateSite(cmd.Context(), args, options) },
	}
	sites.Flags().StringVar(&options.tokenID, "token", "", adminTokenUsage)
	cmd.AddCommand(tenants, sites)
	return cmd
}

func (a *app) rotateTenants(ctx context.Context, names []string, options rotateOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	tenants, err := a.tenantsToRotate(ctx, c, names)
	if err != nil {
		return err
	}
	for _, t := range tenants {
		if err := site.EnsureRotation(ctx, c, tenant.TokenSecret(&t), options.now); err != nil {
			return fmt.Errorf("tenant %s: %w", t.Name, err)
		}
		if !options.wait {
			printLine(a.out, "tenant %s: rotating", t.Name)
		}
	}
	if !options.wait {
		return nil
	}
	for _, t := range tenants {
		secret := tenant.TokenSecret(&t)
		err := progress.Step(a.errOut, "Rotating the token of tenant "+t.Name, func(report func(string)) error {
			return tenant.AwaitRotation(ctx, c, &t, options.timeout, report)
		})
		if err == nil {
			err = a.printToken(ctx, c, secret)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tenantsToRotate refuses a named tenant that Moorage cannot rotate. Without names, it passes over those.
func (a *app) tenantsToRotate(ctx context.Context, c client.Reader, names []string) (chosen []v1alpha1.ProxmoxTenant, err error) {
	var all v1alpha1.ProxmoxTenantList
	if err := c.List(ctx, &all); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(all.Items, func(t v1alpha1.ProxmoxTenant) bool { return t.Name == name }) {
			return nil, fmt.Errorf("there is no tenant %s; `moorage status` lists them", name)
		}
	}
	for _, t := range all.Items {
		if len(names) > 0 && !slices.Contains(names, t.Name) {
			continue
		}
		switch obstacle := tenant.CheckRotatable(ctx, c, &t); {
		case obstacle == nil:
			chosen = append(chosen, t)
		case len(names) > 0:
			return nil, fmt.Errorf("tenant %s: %w", t.Name, obstacle)
		default:
			a.warn("tenant %s is left out: %v", t.Name, obstacle)
		}
	}
	return chosen, nil
}

func (a *app) rotateSite(ctx context.Context, args []string, options rotateOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	object, err := siteArgument(ctx, c, args)
	if err != nil {
		return err
	}
	s, err := site.NewRegistry(c).Open(ctx, object.Name)
	if err != nil {
		return err
	}
	admin, noAdmin := adminToken(options.tokenID, "a site's tokens may not issue their own successors")
	if stored := object.Spec.TokenRotation.AdminTokenSecret; noAdmin != nil && stored != "" {
		admin, noAdmin = site.ReadToken(ctx, c, stored)
	}
	rotations, given, err := s.Rotations(ctx, c, func(context.Context) (proxmox.Token, error) { return admin, nil })
	if err != nil {
		return err
	}
	if given != nil {
		refusal := fmt.Errorf("setup did not issue %s: %s", condition.List(given), site.ReplaceByHand)
		if len(rotations) == 0 {
			return refusal
		}
		a.warn("%v", refusal)
	}
	if noAdmin != nil {
		return noAdmin
	}
	if err := s.As(admin).CheckAdministrator(ctx); err != nil {
		return err
	}
	ctx, cancel := withTimeout(ctx, options.timeout)
	defer cancel()
	for _, r := range rotations {
		if err := site.EnsureRotation(ctx, c, r.Secret, options.now); err != nil {
			return err
		}
		_, _ = r.Advance(ctx) // So that the overlaps run side by side. Complete meets any failure again.
	}
	for _, r := range rotations {
		err := progress.Step(a.errOut, "Rotating the token in Secret "+r.Secret, func(report func(string)) error { return r.Complete(ctx, report) })
		if err != nil {
			return fmt.Errorf("%w; running this again goes on from there", err)
		}
		if err := a.printToken(ctx, c, r.Secret); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printToken(ctx context.Context, c client.Reader, secret string) error {
	token, err := site.ReadToken(ctx, c, secret)
	if err == nil {
		printLine(a.out, "Secret %s holds token %s, and the one before it is revoked.", secret, token)
	}
	return err
}
