package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/conformance"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/validate"
)

type conformanceOptions struct {
	grant       tenantAddOptions
	suite       conformance.Suite
	name, junit string
}

func newConformanceCommand(a *app) *cobra.Command {
	options := conformanceOptions{grant: tenantAddOptions{network: v1alpha1.TenantNetwork{Name: "default"}}}
	cmd := &cobra.Command{
		Use:   "conformance",
		Short: "Check a site end to end, from a Ready node to a volume and a load balancer",
		Long: "Check a site end to end. It makes a scratch tenant with a pool of its own, and in it a cluster of two workers, a\n" +
			"volume and a load balancer. It removes them again however it ends, and first removes what a killed run has left.",
		Example: "  moorage conformance --vmids 19000-19009 --storage local-lvm --bridge vmbr1 --vlan 190 --prefix 24 --gateway 10.0.190.1 \\\n" +
			"    --dns 10.0.0.53 --addresses 10.0.190.10-10.0.190.19 --load-balancer-addresses 10.0.190.20 --junit report.xml",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.check(); err != nil {
				return usageError(cmd, err)
			}
			return a.conformance(cmd.Context(), options)
		},
	}
	options.grant.addGrantFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("vmids").Usage = "ids that nothing else uses, as `first-last`"
	flags.Lookup("bridge").Usage = "the guests' `bridge`"
	flags.StringVar(&options.name, "name", "conformance", "the scratch tenant's `name`")
	flags.StringVar(&options.grant.spec.DefaultImage, "image", "", "the workers' `ProxmoxImage` (default: the site's first of Talos)")
	flags.StringVar(&options.suite.PodImage, "pod-image", "busybox:1.37", "the pods' `image`, which must have busybox")
	flags.StringVar(&options.suite.FSType, "fstype", "", "the volume's file `system`: ext4 or xfs (default ext4)")
	flags.StringSliceVar(&options.suite.Skip, "skip", nil, "leave out these `checks`, and those that need them")
	flags.StringVar(&options.junit, "junit", "", "write a JUnit report to this `file`")
	flags.DurationVar(&options.suite.Timeout, "timeout", defaultTimeout, "how long each check may take")
	flags.DurationVar(&options.suite.Patience, "patience", 2*time.Minute, "how long a fault that Moorage reports may last before its check fails")
	must(cmd.MarkFlagRequired("vmids"))
	must(cmd.MarkFlagRequired("bridge"))
	return cmd
}

func (o *conformanceOptions) check() error {
	if err := o.grant.parse(); err != nil {
		return err
	}
	for _, name := range o.suite.Skip {
		if !slices.Contains(conformance.Skippable(), name) {
			return fmt.Errorf("--skip: %q is none of %s", name, strings.Join(conformance.Skippable(), ", "))
		}
	}
	switch vmids := o.grant.spec.VMIDs; {
	case vmids.Last-vmids.First+1 < conformance.VMIDsNeeded:
		return fmt.Errorf("--vmids needs a range of at least %d ids", conformance.VMIDsNeeded)
	case o.grant.network.Bridge == "":
		return errors.New("--bridge needs a name")
	case !slices.Contains([]string{"", "ext4", "xfs"}, o.suite.FSType):
		return fmt.Errorf("--fstype: %q is neither ext4 nor xfs", o.suite.FSType)
	case o.suite.Timeout <= 0:
		return errors.New("--timeout must be above 0")
	}
	return nil
}

func (a *app) conformance(ctx context.Context, options conformanceOptions) error {
	if options.junit != "" {
		// First, so that a wrong path costs no run, and an earlier run's report never passes for this one's.
		if err := os.WriteFile(options.junit, nil, 0o644); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	suite := options.suite
	suite.Client = c
	if suite.Tenant, err = scratchTenant(ctx, c, options); err != nil {
		return err
	}
	ctx, stop := outliveTerminal(ctx)
	defer stop()
	began := time.Now()
	results := a.runSuite(ctx, suite)

	for _, result := range results {
		if result.Reason != "" {
			result.Name += ": " + result.Reason
		}
		printLine(a.out, "%s %s", result.Outcome, result.Name)
	}
	failed := conformance.Count(results, conformance.Failed)
	printLine(a.out, "%d passed, %d failed, %d skipped", conformance.Count(results, conformance.Passed), failed, conformance.Count(results, conformance.Skipped))
	if options.junit != "" {
		var report bytes.Buffer
		err = conformance.WriteJUnit(&report, suite.Tenant.Spec.Site, began, results)
		err = errors.Join(err, os.WriteFile(options.junit, report.Bytes(), 0o644))
	}
	if failed > 0 {
		err = errors.Join(fmt.Errorf("%d of %d checks failed", failed, len(results)), err)
	}
	return errors.Join(ctx.Err(), err)
}

// outliveTerminal lets a run clean up when its terminal hangs up, which ends the context, and when its output's reader
// has gone, as `tee` has after Ctrl-C.
func outliveTerminal(ctx context.Context) (context.Context, func()) {
	pipes := make(chan os.Signal, 1) // While the signal is taken, a write to a closed pipe only fails.
	signal.Notify(pipes, syscall.SIGPIPE)
	stop := func() {}
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx, func() { stop(); signal.Stop(pipes) }
}

// runSuite shows the checks as they go.
func (a *app) runSuite(ctx context.Context, suite conformance.Suite) []conformance.Result {
	display := progress.New(a.errOut)
	defer display.Close()
	var items []progress.Item
	suite.Waiting = func(check, detail string) {
		display.Show(append(slices.Clip(items), progress.Item{Name: check, Detail: detail})...)
	}
	suite.Ended = func(result conformance.Result) {
		state := map[conformance.Outcome]progress.State{conformance.Passed: progress.Done, conformance.Failed: progress.Blocked}
		if result.Outcome != conformance.Skipped {
			items = append(items, progress.Item{Name: result.Name, State: state[result.Outcome], Detail: string(result.Outcome)})
			display.Show(items...)
		}
	}
	return suite.Run(ctx)
}

// scratchTenant completes the grant from the site, and checks it as the API server would.
func scratchTenant(ctx context.Context, c client.Reader, options conformanceOptions) (*v1alpha1.ProxmoxTenant, error) {
	t := &v1alpha1.ProxmoxTenant{Spec: options.grant.spec}
	s, err := chooseSite(ctx, c, t.Spec.Site)
	if err != nil {
		return nil, err
	}
	t.Name, t.Spec.Site = options.name, s.Name
	var images v1alpha1.ProxmoxImageList
	if err := c.List(ctx, &images); err != nil {
		return nil, err
	}
	for _, image := range images.Items {
		if t.Spec.DefaultImage == "" && image.Spec.Site == s.Name && slices.Contains(image.Status.Tags, "talos") {
			t.Spec.DefaultImage = image.Name
		}
	}
	documents, err := documentsOf(t)
	if err != nil {
		return nil, err
	}
	results, err := validate.Check(ctx, documents, "")
	return t, errors.Join(err, refusals(results))
}
