package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/embedded"
	"moorage.dev/moorage/internal/progress"
)

func newDownCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Stop the control planes that `moorage up` left running",
		Long: "Stop the tenants' control planes, which keep serving after `moorage up` has stopped. Their data and the workers\n" +
			"stay, and the next `moorage up` starts them again.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if a.kubeconfig != "" || a.namespace != "" {
				return errors.New("down stops every control plane in the state directory; drop --kubeconfig and --namespace")
			}
			dir, err := a.existingStateDir()
			if err != nil {
				return err
			}
			return progress.Step(a.errOut, "Stopping the control planes", func(func(string)) error { return embedded.StopControlPlanes(dir) })
		},
	}
}
