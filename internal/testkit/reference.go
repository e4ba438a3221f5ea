package testkit

import (
	"regexp"
	"slices"
	"strings"
)

// promised is the start of a row in a generated reference: a field's name and type.
var promised = regexp.MustCompile("(?m)^\\| `[^|]+\\|[^|]+\\|")

// Withdrawn lists the fields that a published page has, and that the current one lacks or gives another type.
func Withdrawn(published, current string) []string {
	return slices.DeleteFunc(promised.FindAllString(published, -1), func(row string) bool { return strings.Contains(current, "\n"+row) })
}
