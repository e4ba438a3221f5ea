package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/uninstall"
)

type uninstallOptions struct {
	keepGuests, dryRun, yes bool
	tokenID                 string
	timeout                 time.Duration // 0 means forever
}

func newUninstallCommand(a *app) *cobra.Command {
	var options uninstallOptions
	cmd := &cobra.Command{
		Use:   "uninstall [SITE]",
		Short: "Remove from Proxmox all that this Moorage made there",
		Long: "Remove from Proxmox all that this Moorage made there: guests and their data, templates, HA entries, pools, storages,\n" +
			"users, tokens and roles. It says what it will do, and asks. If it is interrupted, running it again goes on from there.",
		Example:           "  moorage uninstall --dry-run\n  moorage uninstall --keep-guests",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeSite,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.uninstall(cmd.Context(), args, options) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.keepGuests, "keep-guests", false, "leave machines running, and volumes as they are")
	flags.BoolVar(&options.dryRun, "dry-run", false, "print the steps, and change nothing")
	flags.BoolVarP(&options.yes, "yes", "y", false, "do not ask")
	flags.StringVar(&options.tokenID, "token", "", adminTokenUsage)
	flags.DurationVar(&options.timeout, "timeout", 0, "how long it may take; 0 means forever")
	return cmd
}

func (a *app) uninstall(ctx context.Context, args []string, options uninstallOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	object, err := siteArgument(ctx, c, args)
	if errors.Is(err, errNoSite) {
		printLine(a.errOut, "There is no site, so nothing is left to uninstall.")
		return nil
	} else if err != nil {
		return err
	}
	admin, err := adminToken(options.tokenID, "Moorage's own tokens are among what goes")
	if err != nil {
		return err
	}
	s, err := site.Administered(object, admin)
	if err != nil {
		return err
	}
	u := &uninstall.Uninstaller{Client: c, Site: s, KeepGuests: options.keepGuests}
	plan, err := u.Plan(ctx)
	if err != nil {
		return err
	}
	if options.dryRun {
		printUninstall(a.out, plan)
		return nil
	}
	if !options.yes {
		printUninstall(a.errOut, plan)
		question := "Go ahead?"
		if plan.Machines+plan.Volumes > 0 {
			question = fmt.Sprintf("This destroys %d machines and %d volumes with their data, retained ones too. Go ahead?", plan.Machines, plan.Volumes)
		}
		if err := a.newPrompt(ctx, false).goAhead(question); err != nil {
			return err
		}
	}
	ctx, cancel := withTimeout(ctx, options.timeout)
	defer cancel()
	if plan, err = u.Run(ctx, func(summary string) { printLine(a.out, "%s", summary) }); err != nil {
		printLine(a.errOut, "The uninstall is unfinished. Run the command again to go on.")
		return err
	}
	printStays(a.out, plan)
	if options.keepGuests {
		printLine(a.errOut, "Moorage no longer manages site %s. Control planes that it hosts serve their workers for as long as it runs.", object.Name)
	} else {
		printLine(a.errOut, "Site %s is uninstalled.", object.Name)
	}
	return nil
}

func printUninstall(w io.Writer, plan *uninstall.Plan) {
	for _, summary := range plan.Summaries() {
		printLine(w, "would %s", summary)
	}
	printStays(w, plan)
}

func printStays(w io.Writer, plan *uninstall.Plan) {
	for _, line := range plan.Stays {
		printLine(w, "left: %s", line)
	}
}
