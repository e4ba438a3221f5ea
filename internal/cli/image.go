package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/csinode"
	"moorage.dev/moorage/internal/embedded"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/selfimage"
)

func newImageCommand(a *app) *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "image",
		Short: "Work with Moorage's own container image",
	})
	cmd.AddCommand(&cobra.Command{
		Use:   "push REF",
		Short: "Push Moorage's image to a registry, and print its name by digest",
		Long: "Build Moorage's image from this program, push it with the credentials of `docker login`, and print its name by\n" +
			"digest, for a site's spec.moorageImage. Without that setting, `moorage up` serves the image itself.",
		Example:           "  moorage image push registry.example.net/moorage:v1",
		Args:              oneArgument("name a registry, a repository and a tag"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			var pushed string
			err := a.withImage("Pushing Moorage's image", func(image *selfimage.Image) (err error) {
				pushed, err = image.Push(cmd.Context(), args[0])
				return err
			})
			if err == nil {
				printLine(a.out, "%s", pushed)
			}
			return err
		},
	}, &cobra.Command{
		Use:     "save FILE",
		Short:   "Write Moorage's image as an OCI archive, and print its digest",
		Example: "  moorage image save moorage.tar\n  skopeo copy --preserve-digests oci-archive:moorage.tar docker://registry.example.net/moorage:v1",
		Args:    oneArgument("name one file"),
		RunE: func(_ *cobra.Command, args []string) error {
			var digest string
			err := a.withImage("Saving Moorage's image", func(image *selfimage.Image) error {
				file, err := os.Create(args[0])
				if err != nil {
					return err
				}
				digest = image.Digest
				return errors.Join(image.Archive(file), file.Close())
			})
			if err == nil {
				printLine(a.out, "%s", digest)
			}
			return err
		},
	})
	return cmd
}

// withImage builds the image from this program, for one use.
func (a *app) withImage(step string, use func(*selfimage.Image) error) error {
	err := progress.Step(a.errOut, step, func(func(string)) error {
		image, err := selfimage.Build(selfimage.Options{Programs: embedded.ImagePrograms})
		if err != nil {
			return err
		}
		return errors.Join(use(image), image.Close())
	})
	if err != nil {
		return err
	}
	for _, program := range selfimage.Missing(embedded.ImagePrograms) {
		a.warn("the image has no %s, so some volumes will not mount; install %s and try again", program, csinode.PackageOf(program))
	}
	return nil
}
