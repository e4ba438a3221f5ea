package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/progress"
)

// printLine writes one line, which may hold text from files and objects.
func printLine(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, progress.Line(fmt.Sprintf(format, args...)))
}

func (a *app) warn(format string, args ...any) { printLine(a.errOut, "warning: "+format, args...) }

func (a *app) warnAbout(d document.Document, warning string) {
	a.warn("%s: %s", d.Describe(""), warning)
}

// printRows prints a table whose text may come from anywhere.
func printRows(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = cmp.Or(progress.Line(cell), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // Flush reports a failure.
	}
	return table.Flush()
}

// printData writes value for -o json or -o yaml.
func printData(w io.Writer, format string, value any) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	data, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

func printManifests(w io.Writer, documents []document.Document) error {
	for _, d := range documents {
		printLine(w, "---")
		if err := printData(w, "yaml", d.Declared()); err != nil {
			return err
		}
	}
	return nil
}
