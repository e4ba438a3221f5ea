package guest

import (
	"slices"
	"strings"
)

// withLine replaces the line of a description that has a prefix, and keeps people's notes.
func withLine(description, prefix, line string) string {
	kept := slices.DeleteFunc(strings.Split(description, "\n"), func(l string) bool { return strings.HasPrefix(l, prefix) })
	return strings.TrimSpace(strings.Join(kept, "\n")) + "\n\n" + line
}

// lineWith returns the rest of the last line of a description that has a prefix.
func lineWith(description, prefix string) (rest string, found bool) {
	for line := range strings.Lines(description) {
		if after, ok := strings.CutPrefix(line, prefix); ok {
			rest, found = strings.TrimSpace(after), true
		}
	}
	return rest, found
}
