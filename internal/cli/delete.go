package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/document"
)

type deleteOptions struct {
	wait           bool
	timeout        time.Duration // 0 means forever
	ignoreNotFound bool
}

func newDeleteCommand(a *app) *cobra.Command {
	var files []string
	var options deleteOptions
	cmd := &cobra.Command{
		Use:   "delete (-f FILE | KIND NAME...)",
		Short: "Delete objects, and what they stand for on Proxmox",
		Long: "Delete objects, and what they stand for on Proxmox.\n\n" +
			"KIND is cluster (or kubernetes), pool (or nodes), instance, tenant, image, site, or the name of any other of Moorage's kinds.",
		Example: "  moorage delete -f cluster.yaml\n  moorage delete pool shop-md0 -n acme",
		Args: func(cmd *cobra.Command, args []string) error {
			if (len(files) > 0) == (len(args) > 0) {
				return usageError(cmd, errors.New("name what to delete, either with -f FILE or as KIND NAME"))
			}
			return nil
		},
		ValidArgsFunction: a.completeDelete,
		RunE: func(cmd *cobra.Command, args []string) error {
			documents, err := namedObjects(args)
			if len(files) > 0 {
				documents, err = a.read(cmd.Context(), files)
			}
			if err != nil {
				return err
			}
			return a.delete(cmd.Context(), documents, options)
		},
	}
	addFilesFlag(cmd, &files)
	cmd.Flags().BoolVar(&options.wait, "wait", true, "wait until the objects are gone")
	addTimeoutFlag(cmd, &options.timeout)
	cmd.Flags().BoolVar(&options.ignoreNotFound, "ignore-not-found", false, "succeed if an object does not exist")
	return cmd
}

func (a *app) completeDelete(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return slices.Sorted(maps.Keys(everydayKinds)), cobra.ShellCompDirectiveNoFileComp
	}
	kind, err := kindNamed(args[0])
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeNames(cmd.Context(), kind)
}

// namedObjects reads KIND NAME..., or KIND/NAME...
func namedObjects(args []string) ([]document.Document, error) {
	var shared string
	if len(args) > 0 && !strings.Contains(args[0], "/") {
		if shared, args = args[0], args[1:]; len(args) == 0 {
			return nil, fmt.Errorf("name the %[1]s to delete: moorage delete %[1]s NAME", shared)
		}
	}
	var documents []document.Document
	for _, arg := range args {
		word, name, qualified := strings.Cut(arg, "/")
		if qualified == (shared != "") {
			return nil, fmt.Errorf("unexpected %q: write KIND NAME... or KIND/NAME..., and give a namespace with -n", arg)
		}
		if !qualified {
			word, name = shared, arg
		}
		kind, err := kindNamed(word)
		if err != nil {
			return nil, err
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		object.SetName(name)
		documents = append(documents, document.Document{Object: object})
	}
	return documents, nil
}

// delete goes through apply's stages backwards. When it waits, it finishes one stage before it starts the next, so
// that a tenant outlives its clusters and a token its site.
func (a *app) delete(ctx context.Context, documents []document.Document, options deleteOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	targets, err := a.targets(c, documents)
	if err != nil {
		return err
	}
	targets, missing, err := existing(ctx, c, targets)
	if err != nil {
		return err
	}
	if options.ignoreNotFound {
		missing = nil
	}
	start := time.Now()
	for len(targets) > 0 {
		last := targets[len(targets)-1].stage()
		first := slices.IndexFunc(targets, func(t target) bool { return t.stage() == last })
		if err := a.deleteStage(ctx, c, targets[first:], options, start); err != nil {
			for _, t := range targets[:first] {
				missing = append(missing, fmt.Errorf("%s was not deleted", resourceName(t.Unstructured)))
			}
			return errors.Join(append([]error{err}, missing...)...)
		}
		targets = targets[:first]
	}
	return errors.Join(missing...)
}

// existing returns the targets as the server has them, and an error for each that it lacks.
func existing(ctx context.Context, c *connection, targets []target) (found []target, missing []error, err error) {
	for _, t := range targets {
		current := t.blank()
		switch err := c.Get(ctx, client.ObjectKeyFromObject(t), current); {
		case apierrors.IsNotFound(err):
			missing = append(missing, notFound(ctx, c, t))
		case err != nil:
			return nil, nil, fmt.Errorf("%s: %w", t.source.Describe(""), err)
		default:
			found = append(found, target{current, t.source})
		}
	}
	return found, missing, nil
}

// notFound points at a namesake, because a deletion never guesses the namespace.
func notFound(ctx context.Context, c *connection, t target) error {
	if t.GetNamespace() == "" {
		return fmt.Errorf("%s: not found", t.source.Describe(""))
	}
	hint := ""
	if t.source.Object.GetNamespace() == "" {
		for _, other := range listNames(ctx, c, t.GroupVersionKind(), "") {
			if other.Name == t.GetName() {
				hint += "; there is one with -n " + other.Namespace
			}
		}
	}
	return fmt.Errorf("%s: not found in namespace %s%s", t.source.Describe(""), t.GetNamespace(), hint)
}

func (a *app) deleteStage(ctx context.Context, c *connection, targets []target, options deleteOptions, start time.Time) error {
	for _, t := range targets {
		err := c.Delete(ctx, t.Unstructured, client.PropagationPolicy(metav1.DeletePropagationBackground), client.Preconditions{UID: new(t.GetUID())})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("%s: %w", t.source.Describe(""), err)
		}
		if !options.wait {
			printLine(a.out, "%s deleting", resourceName(t.Unstructured))
		}
	}
	if !options.wait {
		return nil
	}
	timeout := options.timeout
	if timeout != 0 {
		timeout = max(timeout-time.Since(start).Truncate(time.Second), time.Millisecond)
	}
	if err := a.waitGone(ctx, c, targets, timeout); err != nil {
		return err
	}
	for _, t := range targets {
		printLine(a.out, "%s deleted", resourceName(t.Unstructured))
	}
	return nil
}
