package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	defaultTimeout    = 15 * time.Minute
	completionTimeout = 3 * time.Second
)

func addFilesFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil, "a YAML or JSON `file`, a folder of them, or - for stdin; may be repeated")
	must(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
}

func addTimeoutFlag(cmd *cobra.Command, timeout *time.Duration) {
	cmd.Flags().DurationVar(timeout, "timeout", defaultTimeout, "how long --wait waits; 0 means forever")
}

// onlyFiles checks the command line of a command that takes -f and no arguments.
func onlyFiles(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return usageError(cmd, fmt.Errorf("unexpected argument %q: put -f before each file", args[0]))
	case !cmd.Flags().Changed("filename"):
		return usageError(cmd, errors.New("name the manifests with -f FILE"))
	}
	return nil
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func addChoiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage)
	must(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use %s", strings.Join(c.allowed, " or "))
	}
	*c.value = value
	return nil
}

// completeNames offers the objects of a kind, and nothing if they cannot be listed.
func (a *app) completeNames(ctx context.Context, kind schema.GroupVersionKind) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	var names []string
	if c, err := a.connect(ctx); err == nil {
		for _, object := range listNames(ctx, c, c.served(kind), a.namespace) {
			names = append(names, object.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeCluster(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeNames(cmd.Context(), kubernetesKind)
}

func (a *app) completeNamespace(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.completeNames(cmd.Context(), tenantKind)
}

// listNames serves hints, so it treats an error as an empty list.
func listNames(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, namespace string) []metav1.PartialObjectMetadata {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	_ = c.List(ctx, &list, client.InNamespace(namespace))
	return list.Items
}
