package cli

import (
	"io"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/restore"
	"moorage.dev/moorage/internal/site"
)

func newRestoreStatusCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List how a restored Moorage and Proxmox differ, and what is paused for that",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, dir, err := a.connectRestored(cmd.Context())
			if err != nil {
				return err
			}
			report, err := restore.Compare(cmd.Context(), c)
			if err != nil {
				return err
			}
			if output != "" {
				return printData(a.out, output, struct {
					ReadOnly bool `json:"readOnly"`
					*restore.Report
				}{dir.ReadOnly(), report})
			}
			err = printDifferences(a.out, report)
			if dir.ReadOnly() {
				printLine(a.out, "Moorage is read-only until `moorage restore resume`.")
			}
			return err
		},
	}
	addChoiceFlag(cmd, &output, "output", "o", "print the list as data", "json", "yaml")
	return cmd
}

func printDifferences(w io.Writer, report *restore.Report) error {
	var rows [][]string
	if len(report.Differences) > 0 {
		rows = append(rows, []string{"CHANGE", "TENANT", "KIND", "NAME", "DETAIL"})
	} else if len(report.Obstacles) == 0 {
		printLine(w, "No differences.")
	}
	for _, d := range report.Differences {
		rows = append(rows, []string{string(d.Change), d.Namespace, d.Kind, d.Name, d.Detail})
	}
	err := printRows(w, rows)
	for _, obstacle := range report.Obstacles {
		printLine(w, "In the way: %s", obstacle)
	}
	for _, unit := range report.Paused {
		printLine(w, "%s is paused until `%s`", unit, site.Command("moorage", "restore", "resume", unit.Name, "-n", unit.Namespace))
	}
	return err
}
