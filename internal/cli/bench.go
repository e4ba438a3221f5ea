package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"moorage.dev/moorage/examples"
	"moorage.dev/moorage/internal/bench"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/sim"
)

const benchVolumes, benchWorkers = 200, 10

func newBenchCommand(a *app) *cobra.Command {
	var output string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure Moorage against the least that a simulated Proxmox allows",
		Long: "Measure Moorage against the least that a simulated Proxmox allows. It takes about three minutes, needs an idle\n" +
			"machine, and runs in a temporary directory. The simulator's latencies are an assumption.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if timeout != 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			figures, err := a.bench(ctx)
			if err != nil {
				return err
			}
			if output != "" {
				return printData(a.out, output, figures)
			}
			printFigures(a.out, figures)
			return nil
		},
	}
	addChoiceFlag(cmd, &output, "output", "o", "print the figures as data", "json", "yaml")
	cmd.Flags().DurationVar(&timeout, "timeout", defaultTimeout, "when to give up; 0 means never")
	return cmd
}

func (a *app) bench(ctx context.Context) (bench.Figures, error) {
	path, err := os.MkdirTemp("", "moorage-bench")
	if err != nil {
		return bench.Figures{}, err
	}
	quiet := &app{in: strings.NewReader(""), out: io.Discard, errOut: io.Discard, stateFlag: path}
	var floor time.Duration
	var typical, instant bench.Run
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"The floor", func() (err error) {
			floor, err = bench.VolumeFloor(ctx, sim.TypicalLatency, benchVolumes, benchWorkers)
			return err
		}},
		{"Volumes, with typical latency", func() (err error) { typical, err = quiet.benchVolumes(ctx, "typical"); return err }},
		{"Volumes, with none", func() (err error) { instant, err = quiet.benchVolumes(ctx, "none"); return err }},
	} {
		if err := progress.Step(a.errOut, step.name, func(func(string)) error { return step.run() }); err != nil {
			return bench.Figures{}, fmt.Errorf("%w; the log is in %s", err, path)
		}
	}
	return bench.Summarise(typical, floor, instant), os.RemoveAll(path)
}

// benchVolumes measures on the demo's cluster, with more workers.
func (a *app) benchVolumes(ctx context.Context, latency string) (run bench.Run, err error) {
	simulated, err := a.startDemo(ctx, simOptions{latency: latency}, false)
	if err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, a.stopDemo(simulated)) }()
	manifest := strings.Replace(examples.Demo, "minReplicas: 3", fmt.Sprint("minReplicas: ", benchWorkers), 1)
	if err := a.makeDemoCluster(ctx, simulated, manifest, 0); err != nil {
		return run, err
	}
	kubeconfig, err := a.clusterKubeconfig(ctx, kubeconfigOptions{cluster: demoName})
	if err != nil {
		return run, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return run, err
	}
	config.QPS = -1
	cluster, err := kubernetes.NewForConfig(config)
	if err != nil {
		return run, err
	}
	return bench.Volumes(ctx, simulated.server, cluster, benchVolumes)
}

func printFigures(w io.Writer, f bench.Figures) {
	printLine(w, "%d volumes bound and attached in %.1f s: %.2f times the floor of %.1f s.", benchVolumes, f.VolumeSeconds, f.VolumeRatio200, f.VolumeFloorSeconds)
	printLine(w, "Each took %.2f calls to create, %.2f to attach, and %.1f task polls.", f.VolumeCreateCalls, f.VolumeAttachCalls, f.VolumeTaskPolls)
	printLine(w, "They shared %d more calls, and Proxmox refused %d.", f.VolumeSharedCalls, f.VolumeRetries)
	printLine(w, "On a Proxmox that takes no time, they took %.1f s.", f.VolumeOverheadSeconds)
}
