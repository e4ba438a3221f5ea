package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/validate"
)

func newValidateCommand(a *app) *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:     "validate -f FILE",
		Short:   "Check manifests as the API server would, with no server",
		Example: "  moorage validate -f cluster.yaml\n  helm template ./chart | moorage validate -f -",
		Args:    onlyFiles,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.validate(cmd.Context(), files) },
	}
	addFilesFlag(cmd, &files)
	return cmd
}

func (a *app) validate(ctx context.Context, files []string) error {
	documents, unreadable := a.read(ctx, files)
	results, err := validate.Check(ctx, documents, a.namespace)
	if err != nil {
		return err
	}
	for _, result := range results {
		object := result.Document.Object
		for _, warning := range result.Warnings {
			a.warnAbout(result.Document, warning)
		}
		switch {
		case len(result.Errors) > 0:
		case result.Unchecked:
			printLine(a.out, "%s not checked: Moorage has no schema for %s in %s", resourceName(object), object.GetKind(), object.GetAPIVersion())
		default:
			printLine(a.out, "%s valid", resourceName(object))
		}
	}
	return errors.Join(unreadable, refusals(results))
}

// refusals joins every error in results, each with its file, line, object and field.
func refusals(results []validate.Result) error {
	var errs []error
	for _, result := range results {
		for _, problem := range result.Errors {
			errs = append(errs, fmt.Errorf("%s: %s", result.Document.Describe(problem.Field), problem))
		}
	}
	return errors.Join(errs...)
}
