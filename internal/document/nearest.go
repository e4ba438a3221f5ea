package document

import (
	"slices"
	"strings"
)

// longestName bounds the work that a very long key can cause.
const longestName = 64

// Nearest returns the valid name that a misspelt one most likely means, or nothing if none is close.
func Nearest(name string, valid []string) string {
	plain := strings.NewReplacer("_", "", "-", "")
	name = plain.Replace(strings.ToLower(name))
	if len(name) > longestName {
		return ""
	}
	best, least := "", longestName
	for _, candidate := range slices.Sorted(slices.Values(valid)) {
		other := plain.Replace(strings.ToLower(candidate))
		edits := distance(name, other)
		contained := min(len(name), len(other)) >= 4 && (strings.Contains(name, other) || strings.Contains(other, name))
		if edits < least && (edits <= max(1, len(name)/3) || contained) {
			best, least = candidate, edits
		}
	}
	return best
}

// distance counts the letters to add, drop, change or swap with a neighbour.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
