package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"

	"moorage.dev/moorage/examples"
	"moorage.dev/moorage/internal/bench"
	"moorage.dev/moorage/internal/bench/scale"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/sim"
)

const benchMachines, benchVolumes, benchWorkers = 50, 200, 10

const benchTimeout = time.Hour

type benchOptions struct {
	only string
	// sizes are numbers of machines.
	sizes []int
	idle  time.Duration
}

func (o benchOptions) measures(subject string) bool { return o.only == "" || o.only == subject }

func (o benchOptions) check() error {
	switch {
	case len(o.sizes) == 0 || slices.Min(o.sizes) < scale.MinMachines || slices.Max(o.sizes) > scale.MaxMachines:
		return fmt.Errorf("--sizes takes numbers of machines from %d to %d", scale.MinMachines, scale.MaxMachines)
	case o.idle <= 0:
		return errors.New("--idle must be more than 0")
	}
	return nil
}

func newBenchCommand(a *app) *cobra.Command {
	var output string
	var options benchOptions
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure Moorage against the least that a simulated Proxmox allows",
		Long: "Measure Moorage against the least that a simulated Proxmox allows. It takes about a quarter of an hour, needs an idle\n" +
			"machine, and runs in a temporary directory. The simulator's latencies are an assumption.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.check(); err != nil {
				return usageError(cmd, err)
			}
			ctx, cancel := withTimeout(cmd.Context(), timeout)
			defer cancel()
			figures, err := a.bench(ctx, options)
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
	addChoiceFlag(cmd, &options.only, "only", "", "measure one subject", "machines", "volumes", "scale", "control-planes")
	cmd.Flags().IntSliceVar(&options.sizes, "sizes", []int{100, 1000}, "`numbers` of machines to measure scale with")
	cmd.Flags().DurationVar(&options.idle, "idle", time.Minute, "how long to watch the largest size while it is idle")
	cmd.Flags().DurationVar(&timeout, "timeout", benchTimeout, "when to give up; 0 means never")
	return cmd
}

func (a *app) bench(ctx context.Context, options benchOptions) (figures bench.Figures, err error) {
	path, err := os.MkdirTemp("", "moorage-bench")
	if err != nil {
		return figures, err
	}
	quietIn := func(dir string) *app {
		return &app{in: strings.NewReader(""), out: io.Discard, errOut: io.Discard, stateFlag: dir}
	}
	quiet := quietIn(filepath.Join(path, "demo"))
	longStep := func(name string, run func(report func(string)) error) {
		if err == nil {
			err = progress.Step(a.errOut, name, run)
		}
	}
	step := func(name string, run func() error) { longStep(name, func(func(string)) error { return run() }) }
	if options.measures("machines") {
		var one, many bench.Trial
		step("The floor for machines", func() (err error) {
			if one.Floor, err = bench.MachineFloor(ctx, sim.TypicalLatency, 1); err == nil {
				many.Floor, err = bench.MachineFloor(ctx, sim.TypicalLatency, benchMachines)
			}
			return err
		})
		step("Machines, with typical latency", func() (err error) { one.Typical, many.Typical, err = quiet.benchMachines(ctx, "typical"); return err })
		step("Machines, with none", func() (err error) { one.Instant, many.Instant, err = quiet.benchMachines(ctx, "none"); return err })
		figures.MachineFigures = new(bench.SummariseMachines(one, many))
	}
	if options.measures("volumes") {
		var floor time.Duration
		var typical, instant bench.Run
		step("The floor for volumes", func() (err error) {
			floor, err = bench.VolumeFloor(ctx, sim.TypicalLatency, benchVolumes, benchWorkers)
			return err
		})
		step("Volumes, with typical latency", func() (err error) { typical, err = quiet.benchVolumes(ctx, "typical"); return err })
		step("Volumes, with none", func() (err error) { instant, err = quiet.benchVolumes(ctx, "none"); return err })
		figures.VolumeFigures = new(bench.SummariseVolumes(typical, floor, instant))
	}
	if options.measures("scale") {
		sizes := slices.Compact(slices.Sorted(slices.Values(options.sizes)))
		results, idle := make([]scale.Result, len(sizes)), make([]time.Duration, len(sizes))
		idle[len(sizes)-1] = options.idle
		for i, machines := range sizes {
			longStep(fmt.Sprint(machines, " machines, Nodes and volumes"), func(report func(string)) (err error) {
				results[i], err = quietIn(filepath.Join(path, fmt.Sprint(machines))).benchScale(ctx, scale.Size{Machines: machines}, idle[i], report)
				return err
			})
		}
		figures.ScaleFigures = new(bench.SummariseScale(results))
	}
	if options.measures("control-planes") {
		figures.ControlPlaneFigures = &bench.ControlPlaneFigures{}
		step("Clusters with real control planes", func() (err error) { *figures.ControlPlaneFigures, err = quiet.benchControlPlanes(ctx); return err })
	}
	if err != nil {
		return bench.Figures{}, fmt.Errorf("%w; the log is in %s", err, path)
	}
	return figures, os.RemoveAll(path)
}

// startBenchSite is the demo, as far as its setup.
func (a *app) startBenchSite(ctx context.Context, latency string) (*simulatedSite, error) {
	simulated, err := a.startDemo(ctx, simOptions{latency: latency}, false)
	if err != nil {
		return nil, err
	}
	if err := a.setUpDemo(ctx, simulated, 0); err != nil {
		return nil, errors.Join(err, a.stopDemo(simulated))
	}
	return simulated, nil
}

// benchMachines measures on the demo's site: first one machine, and then many at once.
func (a *app) benchMachines(ctx context.Context, latency string) (one, many bench.MachineRun, err error) {
	simulated, err := a.startBenchSite(ctx, latency)
	if err != nil {
		return one, many, err
	}
	defer func() { err = errors.Join(err, a.stopDemo(simulated)) }()
	c, err := a.connect(ctx)
	if err != nil {
		return one, many, err
	}
	if one, err = bench.Machines(ctx, simulated.server, c, demoName, 1); err == nil {
		many, err = bench.Machines(ctx, simulated.server, c, demoName, benchMachines)
	}
	return one, many, err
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
	config, err := a.demoConfig(ctx)
	if err != nil {
		return run, err
	}
	cluster, err := kubernetes.NewForConfig(config)
	if err != nil {
		return run, err
	}
	return bench.Volumes(ctx, simulated.server, cluster, benchVolumes)
}
