package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// group makes cmd a command that only holds others.
func group(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.SuggestionsMinimumDistance = noSubcommand, 2
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

// noSubcommand is cobra's own check, in one line.
func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %q?", args[0], similar[0])
	}
	return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
}

// oneArgument is cobra.ExactArgs(1), with a message that says what the argument is.
func oneArgument(hint string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, errors.New(hint))
		}
		return nil
	}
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

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}
