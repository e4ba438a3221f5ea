package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// values are parameters, config keys or the parts of a property string. Proxmox keeps them all as text.
type values map[string]string

func (v values) has(name string) bool {
	_, ok := v[name]
	return ok
}

func (v values) flag(name string) bool { return v[name] == "1" }

func (v values) flagOr(name string, fallback bool) bool {
	if !v.has(name) {
		return fallback
	}
	return v.flag(name)
}

func (v values) integer(name string) int { return v.integerOr(name, 0) }

func (v values) integerOr(name string, fallback int) int {
	n, err := strconv.Atoi(v[name])
	if err != nil {
		return fallback
	}
	return n
}

func (v values) list(name string) []string { return splitList(v[name]) }

func (v values) setOrDelete(name, value string) {
	if v[name] = value; value == "" {
		delete(v, name)
	}
}

// assign copies a value into a field if it was given.
func (v values) assign(name string, field *string) {
	if v.has(name) {
		*field = v[name]
	}
}

func splitList(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || r == ';' || r == 0 || unicode.IsSpace(r) })
}

// union returns a new, sorted set of names and the items of a list.
func union(names []string, list string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, splitList(list)))))
}

func sortedKeys[M ~map[K]V, K ~string | ~int, V any](m M) []K {
	return slices.Sorted(maps.Keys(m))
}
