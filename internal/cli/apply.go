package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/cli/status"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/validate"
)

const (
	// fieldManager must differ from the controllers' own, or an apply would remove what they allocate in spec.
	fieldManager = "moorage-apply"
	// namespacePatience is how long a new tenant may take to get its namespace, unless the timeout is shorter.
	namespacePatience = 30 * time.Second
)

type applyOptions struct {
	dryRun  bool
	wait    bool
	timeout time.Duration // 0 means forever
}

func newApplyCommand(a *app) *cobra.Command {
	var files []string
	var dryRun string
	var options applyOptions
	cmd := &cobra.Command{
		Use:     "apply -f FILE",
		Short:   "Create or update what manifests describe",
		Long:    "Create or update what manifests describe. Nothing is written unless every object passes its checks.",
		Example: "  moorage apply -f cluster.yaml --wait\n  moorage apply -f manifests/ --dry-run",
		Args:    onlyFiles,
		RunE: func(cmd *cobra.Command, _ []string) error {
			documents, err := a.read(cmd.Context(), files)
			if err != nil {
				return err
			}
			options.dryRun = dryRun == "server"
			return a.apply(cmd.Context(), documents, options)
		},
	}
	addFilesFlag(cmd, &files)
	addChoiceFlag(cmd, &dryRun, "dry-run", "", "have the server check everything, and change nothing", "server", "none")
	cmd.Flags().Lookup("dry-run").NoOptDefVal = "server"
	cmd.Flags().BoolVar(&options.wait, "wait", false, "wait until the objects are Ready")
	addTimeoutFlag(cmd, &options.timeout)
	return cmd
}

// apply checks all documents, first offline and then by a dry run, and only then writes them.
func (a *app) apply(ctx context.Context, documents []document.Document, options applyOptions) error {
	results, err := validate.Check(ctx, documents, a.namespace)
	if err := errors.Join(err, refusals(results)); err != nil {
		return err
	}
	checked := make([]document.Document, len(results))
	for i, result := range results {
		checked[i] = result.Document
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	targets, err := a.targets(c, checked)
	if err != nil {
		return err
	}
	rehearsed, err := rehearse(ctx, c, targets)
	if err != nil {
		return err
	}
	for i, t := range targets {
		if options.dryRun {
			a.printApplied(t, rehearsed[i], " (dry run)")
			continue
		}
		done, err := applyInNamespace(ctx, c, t, min(cmp.Or(options.timeout, namespacePatience), namespacePatience))
		if err != nil {
			return err
		}
		a.printApplied(t, done, "")
	}
	if options.wait && !options.dryRun {
		return a.waitReady(ctx, c, targets, options.timeout)
	}
	return nil
}

// applied is what the server made of one object.
type applied struct {
	verb     string
	warnings []string
}

func (a *app) printApplied(t target, result applied, suffix string) {
	for _, warning := range result.warnings {
		a.warnAbout(t.source, warning)
	}
	printLine(a.out, "%s %s%s", resourceName(t.Unstructured), result.verb, suffix)
}

// rehearse applies everything as a dry run, which finds what only the server knows: a forbidden change, a missing right.
func rehearse(ctx context.Context, c *connection, targets []target) ([]applied, error) {
	results := make([]applied, len(targets))
	var errs []error
	for i, t := range targets {
		var err error
		results[i], err = applyOne(ctx, c, t, client.DryRunAll)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case validate.NamespaceMissing(err) && namespaceIsComing(ctx, c, t.GetNamespace(), targets):
			results[i] = applied{verb: "created"}
		case err != nil:
			errs = append(errs, explainRefusal(t, err))
		}
	}
	return results, errors.Join(errs...)
}

func applyOne(ctx context.Context, c *connection, t target, options ...client.PatchOption) (applied, error) {
	before := t.blank()
	err := c.Get(ctx, client.ObjectKeyFromObject(t), before)
	if client.IgnoreNotFound(err) != nil {
		return applied{}, err
	}
	existed := err == nil
	manifest, err := t.MarshalJSON()
	if err != nil {
		return applied{}, err
	}
	result, after := applied{verb: "configured"}, t.DeepCopy()
	options = append(options, client.FieldOwner(fieldManager), client.ForceOwnership, client.FieldValidation(metav1.FieldValidationStrict))
	if err := c.Patch(collectWarnings(ctx, &result.warnings), after, client.RawPatch(types.ApplyPatchType, manifest), options...); err != nil {
		return applied{}, err
	}
	if after.GetDeletionTimestamp() != nil {
		result.warnings = append(result.warnings, "it is being deleted; apply it again once it is gone")
	}
	if !existed {
		result.verb = "created"
	} else if sameDeclaration(before, after) {
		result.verb = "unchanged"
	}
	return result, nil
}

// sameDeclaration does not go by resourceVersion, which a controller may move between two requests and a dry run never does.
func sameDeclaration(before, after *unstructured.Unstructured) bool {
	return equality.Semantic.DeepEqual(document.Document{Object: before}.Declared(), document.Document{Object: after}.Declared())
}

// applyInNamespace gives a new tenant's namespace a moment to appear.
func applyInNamespace(ctx context.Context, c *connection, t target, patience time.Duration) (applied, error) {
	var result applied
	err := poll.Until(ctx, patience, func() (bool, error) {
		var err error
		if result, err = applyOne(ctx, c, t); err != nil && !validate.NamespaceMissing(err) {
			return false, explainRefusal(t, err)
		}
		return err == nil, nil
	})
	if !errors.Is(err, poll.ErrTimedOut) {
		return result, err
	}
	tenant := &v1alpha1.ProxmoxTenant{}
	if err := c.Get(ctx, client.ObjectKey{Name: t.GetNamespace()}, tenant); err != nil {
		return result, fmt.Errorf("%s: its namespace %s does not exist: %w", t.source.Describe(""), t.GetNamespace(), err)
	}
	return result, fmt.Errorf("%s: tenant %s has no namespace yet (%s); apply again once `moorage status` shows it Ready",
		t.source.Describe(""), tenant.Name, status.NodeOf(tenantKind.Kind, tenant, tenant.Status.Conditions).Summary())
}

func namespaceIsComing(ctx context.Context, c *connection, namespace string, targets []target) bool {
	makesIt := func(t target) bool {
		kind := t.GroupVersionKind()
		return t.GetName() == namespace && (kind == namespaceKind || kind == tenantKind)
	}
	return slices.ContainsFunc(targets, makesIt) || c.Get(ctx, client.ObjectKey{Name: namespace}, &v1alpha1.ProxmoxTenant{}) == nil
}

// explainRefusal points each of the server's reasons at its line.
func explainRefusal(t target, err error) error {
	if validate.NamespaceMissing(err) {
		return fmt.Errorf("%s: there is no namespace %s; a tenant and its namespace come from `moorage setup` or a ProxmoxTenant",
			t.source.Describe("metadata.namespace"), t.GetNamespace())
	}
	problems := validate.Refusal(err)
	if problems == nil {
		return fmt.Errorf("%s: %w", t.source.Describe(""), err)
	}
	for i, problem := range problems {
		// Server-side apply turns a mapping into null when it loses its last field but stays in the manifest.
		if strings.HasSuffix(problem.Reason, `must be of type object: "null"`) {
			problems[i].Reason = "the API server cannot empty a mapping that has had fields; remove this key altogether"
		}
	}
	return refusals([]validate.Result{{Document: t.source, Errors: problems}})
}
