package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/hostjoin"
)

// hostRun is how the steps of a join or a leave are taken.
type hostRun struct {
	dryRun  bool
	timeout time.Duration
}

func (r *hostRun) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "change nothing, and print what would be done")
	cmd.Flags().DurationVar(&r.timeout, "timeout", defaultTimeout, "how long it may take; 0 means forever")
}

func newHostJoinCommand(a *app) *cobra.Command {
	var options hostjoin.Options
	var run hostRun
	cmd := &cobra.Command{
		Use:   "join --kubeconfig FILE",
		Short: "Make this Proxmox host a worker of the management cluster",
		Long: "Make the Proxmox host that this runs on a tainted worker of the management cluster. The administrator's kubeconfig is\n" +
			"used once and not stored. Run it again to change the settings, or to follow an upgrade of the cluster.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := a.workerCluster(cmd)
			if err != nil {
				return err
			}
			steps, err := hostjoin.PlanJoin(cmd.Context(), config, options)
			if err != nil {
				return err
			}
			return a.takeHostSteps(cmd.Context(), steps, run, "This host has joined. Its Node turns Ready once the cluster's network plugin runs on it.")
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Name, "name", "", "the Node's `name` (default: the host's)")
	flags.StringVar(&options.Address, "address", "", "the Node's `address` (default: the one that reaches the API server)")
	flags.StringVar(&options.ReserveMemory, "reserve-memory", hostjoin.DefaultReservation, "memory that pods leave to guests and Proxmox, as a `quantity` or a percentage")
	flags.StringVar(&options.ReserveCPU, "reserve-cpu", hostjoin.DefaultReservation, "CPUs that pods leave to guests and Proxmox, as a `quantity` or a percentage")
	flags.StringSliceVar(&options.ClusterDNS, "cluster-dns", nil, "`addresses` of the pods' DNS servers (default: those of the Service kube-dns)")
	flags.StringVar(&options.ClusterDomain, "cluster-domain", "", "the cluster's DNS `domain` (default: the one in the API server's certificate)")
	flags.StringVar(&options.Kubelet, "kubelet", "", "a kubelet `program` to copy (default: download the cluster's version)")
	run.addFlags(cmd)
	return cmd
}

func newHostLeaveCommand(a *app) *cobra.Command {
	var withoutCluster bool
	var run hostRun
	cmd := &cobra.Command{
		Use:   "leave --kubeconfig FILE",
		Short: "Take this Proxmox host out of the management cluster, and remove what join added",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var config *rest.Config
			if !withoutCluster {
				if config, err = a.workerCluster(cmd); err != nil {
					return err
				}
			}
			steps, err := hostjoin.PlanLeave(cmd.Context(), config, a.errOut)
			if err != nil {
				return err
			}
			if len(steps) == 0 {
				printLine(a.errOut, "This host is no worker; nothing to do.")
				return nil
			}
			return a.takeHostSteps(cmd.Context(), steps, run, "This host has left. What a network plugin put into the kernel stays until the next boot.")
		},
	}
	cmd.Flags().BoolVar(&withoutCluster, "without-cluster", false, "clean up this host alone: its pods are killed, and its Node is not deleted")
	run.addFlags(cmd)
	return cmd
}

// workerCluster does not fall back on the state directory, whose plane runs no pods.
func (a *app) workerCluster(cmd *cobra.Command) (*rest.Config, error) {
	if a.kubeconfig == "" {
		return nil, usageError(cmd, errors.New("name an administrator's kubeconfig of the management cluster with --kubeconfig"))
	}
	config, _, err := loadKubeconfig(a.kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Timeout = requestTimeout
	return config, nil
}

func (a *app) takeHostSteps(ctx context.Context, steps []hostjoin.Step, run hostRun, done string) error {
	if run.dryRun {
		for _, step := range steps {
			printLine(a.out, "would %s", step.Summary)
			for line := range strings.Lines(step.Detail) {
				_, _ = fmt.Fprint(a.out, "    ", line)
			}
		}
		return nil
	}
	ctx, cancel := withTimeout(ctx, run.timeout)
	defer cancel()
	for _, step := range steps {
		printLine(a.errOut, "%s", step.Summary)
		if err := step.Take(ctx); err != nil {
			return fmt.Errorf("%w; running this again goes on from there", err)
		}
	}
	printLine(a.errOut, "%s", done)
	return nil
}
