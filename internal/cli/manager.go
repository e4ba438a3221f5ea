package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/manager"
)

const (
	minLeaseDuration = 5 * time.Second
	// managerGCPercent replaces Go's 100, at which the heap is twice the caches. A manager is mostly idle, and has time to collect.
	managerGCPercent = 25
)

func newManagerCommand(a *app) *cobra.Command {
	var options manager.Options
	var election manager.Election
	var verbosity int
	appsGroup, logFormat := appsv1.GroupVersion.Group, "json"
	cmd := &cobra.Command{
		Use:   "manager",
		Short: "Run Moorage's controllers on Kubernetes",
		Long: "Run Moorage's controllers against a cluster that has Cluster API and Moorage's kinds, as the Helm chart does. It uses\n" +
			"its pod's ServiceAccount, or --kubeconfig. Replicas elect a leader, and one that loses the lead exits.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case a.namespace != "":
				return usageError(cmd, errors.New("a manager serves every namespace, because tenants share sites; drop --namespace"))
			case election.LeaseDuration < minLeaseDuration:
				return usageError(cmd, fmt.Errorf("--lease-duration must be at least %s", minLeaseDuration))
			}
			config, err := a.managerConfig()
			if err != nil {
				return err
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(managerGCPercent)
			}
			appsv1.GroupVersion.Group = appsGroup
			options.Log = a.startManagerLog(logFormat, verbosity)
			options.Log.Info("Starting", "version", version(), "appsGroup", appsGroup)
			return manager.Run(cmd.Context(), config, options, election)
		},
	}
	flags := cmd.Flags()
	addHostingFlags(cmd, &options.Hosting)
	addChoiceFlag(cmd, &appsGroup, "apps-group", "", "the API group of the kinds that tenants write", appsGroup, appsv1.AlternateGroup)
	flags.StringVar(&options.MetricsAddress, "metrics-address", "", "serve Prometheus metrics at this `host:port` (default: nowhere)")
	flags.StringVar(&election.HealthAddress, "health-address", "", "serve /healthz and /readyz at this `host:port` (default: nowhere)")
	flags.DurationVar(&election.LeaseDuration, "lease-duration", 15*time.Second, "how long replicas wait for a silent leader")
	flags.StringVar(&options.SpoolDir, "spool-dir", os.TempDir(), "`directory` for images between their download and their upload")
	addChoiceFlag(cmd, &logFormat, "log-format", "", "the form of the log on stderr", "json", "text")
	flags.IntVar(&verbosity, "log-level", 0, "log more, from 0 to 4")
	return cmd
}

func addHostingFlags(cmd *cobra.Command, h *apps.Hosting) {
	flags := cmd.Flags()
	flags.StringVar(&h.Image, "image", "", "Moorage's own `image`, for control planes' sidecars and the volumes' node plugin")
	flags.StringVar(&h.AutoscalerImage, "autoscaler-image", "", "the cluster autoscaler's `image` (default: Kubernetes' own, in each cluster's version)")
	flags.StringVar(&h.DataStore, "kamaji-datastore", "", "`name` of the DataStore for new control planes (default: Kamaji's)")
	flags.StringVar(&h.KubernetesRegistry, "kubernetes-registry", "", "`registry` with the control planes' images (default: Kamaji's)")
	flags.StringVar(&h.KonnectivityServerImage, "konnectivity-server-image", "", "`image` without a tag (default: Kamaji's)")
	flags.StringVar(&h.KonnectivityAgentImage, "konnectivity-agent-image", "", "`image` without a tag (default: Kamaji's)")
	flags.BoolVar(&h.KubeVirt, "kubevirt", false, "offer the KubeVirt substrate, which no grant limits")
	flags.StringVar(&h.ImageFactory, "kubevirt-image-factory", "", "`URL` of a Talos Image Factory for clusters on KubeVirt (default: Talos's own)")
	flags.StringVar(&h.ChartRepository, "kubevirt-chart-repository", "", "`URL` with the add-ons' charts for clusters on KubeVirt (default: the public ones)")
}

func (a *app) managerConfig() (config *rest.Config, err error) {
	if a.kubeconfig != "" {
		if config, _, err = loadKubeconfig(a.kubeconfig); err != nil {
			return nil, err
		}
	} else if config, err = rest.InClusterConfig(); err != nil {
		return nil, fmt.Errorf("this is not a pod with a ServiceAccount (%w); pass --kubeconfig, or use `moorage up`", err)
	}
	config.QPS = -1 // The API server's priority and fairness does that job.
	return config, nil
}
