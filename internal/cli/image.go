package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/csinode"
	"moorage.dev/moorage/internal/embedded"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/selfimage"
)

func newImageCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "image",
		Short: "Work with Moorage's own container image",
		Args:  noSubcommand,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "push REF",
		Short: "Push Moorage's image to a registry, and print its name by digest",
		Long: "Build Moorage's image from this program, push it with the credentials of `docker login`, and print its name by\n" +
			"digest, for a site's spec.moorageImage. Without that setting, `moorage up` serves the image itself.",
		Example:           "  moorage image push registry.example.net/moorage:v1",
		Args:              exactly(1, "name a registry, a repository and a tag"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			var pushed string
			err := progress.Step(a.errOut, "Pushing Moorage's image", func(func(string)) error {
				image, err := selfimage.Build(selfimage.Options{Programs: embedded.ImagePrograms})
				if err != nil {
					return err
				}
				pushed, err = image.Push(cmd.Context(), args[0])
				return errors.Join(err, image.Close())
			})
			if err == nil {
				printLine(a.out, "%s", pushed)
				for _, program := range selfimage.Missing(embedded.ImagePrograms) {
					printLine(a.errOut, "warning: the image has no %s, so some volumes will not mount; install %s and push again", program, csinode.PackageOf(program))
				}
			}
			return err
		},
	})
	return cmd
}

// exactly is cobra.ExactArgs, with a message that says what the arguments are.
func exactly(count int, hint string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return usageError(cmd, errors.New(hint))
		}
		return nil
	}
}
