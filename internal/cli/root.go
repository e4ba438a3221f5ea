// Package cli holds moorage's commands and their output.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitFailure     = 1
	exitInterrupted = 130
)

// app is what every command shares: its streams and the global flags.
type app struct {
	in     io.Reader
	out    io.Writer
	errOut io.Writer

	stateFlag  string // read it through stateDir
	kubeconfig string
	namespace  string
}

// Main runs the program's command line and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean stop, and a second one ends the process.
	context.AfterFunc(ctx, stop)
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	root := newRootCommand(&app{in: in, out: out, errOut: errOut})
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))):
		printLine(errOut, "error: interrupted")
		return exitInterrupted
	}
	for _, err := range unjoin(err) {
		printLine(errOut, "error: %v", err)
	}
	return exitFailure
}

// unjoin undoes errors.Join, so that each error gets a line of its own.
func unjoin(err error) []error {
	// fmt.Errorf with several %w has this method too, but also words of its own.
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []error{err}
	}
	var errs []error
	for _, err := range joined.Unwrap() {
		errs = append(errs, unjoin(err)...)
	}
	return errs
}

func newRootCommand(a *app) *cobra.Command {
	root := group(&cobra.Command{
		Use:           "moorage",
		Short:         "Multi-tenant Kubernetes on Proxmox VE",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	})
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	root.SetVersionTemplate("moorage {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)

	flags := root.PersistentFlags()
	flags.StringVar(&a.stateFlag, "state", "", "state `directory` (default $MOORAGE_STATE, or else ~/.local/state/moorage)")
	flags.StringVar(&a.kubeconfig, "kubeconfig", "", "kubeconfig `file` of the management API (default: the state directory's)")
	flags.StringVarP(&a.namespace, "namespace", "n", "", "the tenant's `namespace`")
	must(root.MarkPersistentFlagDirname("state"))
	must(root.RegisterFlagCompletionFunc("namespace", a.completeNamespace))

	root.AddCommand(
		newAdoptCommand(a),
		newApplyCommand(a),
		newBackupCommand(a),
		newBenchCommand(a),
		newBootstrapCommand(a),
		newConformanceCommand(a),
		newConvertCommand(a),
		newCSINodeCommand(a),
		newDeleteCommand(a),
		newDemoCommand(a),
		newDoctorCommand(a),
		newDownCommand(a),
		newGatewayCommand(a),
		newHandOverCommand(a),
		newHostCommand(a),
		newImageCommand(a),
		newKubeconfigCommand(a),
		newLogsCommand(a),
		newManagerCommand(a),
		newRestoreCommand(a),
		newRotateCommand(a),
		newSetupCommand(a),
		newSimCommand(a),
		newStatusCommand(a),
		newTalosconfigCommand(a),
		newTalosTrustCommand(a),
		newTenantCommand(a),
		newTunnelAgentCommand(a),
		newUninstallCommand(a),
		newUpCommand(a),
		newValidateCommand(a),
		newVersionCommand(a),
		newVolumesCommand(a),
	)
	return root
}

// must is for mistakes in how a command is declared, which any run would show.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
