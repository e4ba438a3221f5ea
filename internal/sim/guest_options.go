package sim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// option is a key of a guest's configuration.
type option struct {
	param
	// privileges lists those of which one is needed to change it. Drives, serial ports, PCI devices and
	// tags have none here: their checks depend on the value.
	privileges []string
	rootOnly   bool
	// live options change at once on a running guest; the others wait in the pending section.
	live bool
}

// numbered makes the keys prefix0 up to but not including prefixCount.
func numbered(prefix string, count int, p param) schema {
	s := schema{}
	for i := range count {
		s[prefix+strconv.Itoa(i)] = p
	}
	return s
}

// family is a key without its number.
func family(key string) string { return strings.TrimRight(key, "0123456789") }

// slots lists the keys of some families that a config has, by family and then by number.
func slots(config values, families ...string) []string {
	var keys []string
	for key := range config {
		if slices.Contains(families, family(key)) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(slices.Index(families, family(a))-slices.Index(families, family(b)), len(a)-len(b), strings.Compare(a, b))
	})
	return keys
}

func schemaOf(all map[string]option) schema {
	s := schema{}
	for key, o := range all {
		s[key] = o.param
	}
	return s
}

// typed gives a config value the JSON type that Proxmox gives it.
func (g *guest) typed(key, value string) any {
	kind := options[key].kind
	// Only Proxmox sets a container's template flag, which has the type of a VM's.
	if g.container && key != "template" {
		kind = containerOptions[key].kind
	}
	if n, err := strconv.Atoi(value); err == nil && (kind == "integer" || kind == "boolean") {
		return n
	}
	return value
}
