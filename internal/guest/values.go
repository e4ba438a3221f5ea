package guest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
)

// These write a field as Proxmox takes it. One that is not set becomes empty, for withoutEmpty to drop.

func number(n int32) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(int(n))
}

func optionalNumber(n *int32) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(int(*n))
}

func flagIfSet(on bool) string {
	if !on {
		return ""
	}
	return proxmox.Flag(on)
}

func optionalFlag(on *bool) string {
	if on == nil {
		return ""
	}
	return proxmox.Flag(*on)
}

func withoutEmpty[M ~map[string]string](values M) M {
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

// build writes property strings, the bare value first.
func build(all map[string]proxmox.Properties) (proxmox.Config, error) {
	config := proxmox.Config{}
	for key, properties := range all {
		var text proxmox.PropertyString
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			text.Set(name, properties[name])
		}
		var err error
		if config[key], err = text.Build(); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return config, nil
}

// hasProperties compares as Proxmox rewrites: in any order, in any case, and with properties of its own added.
func hasProperties(have, want string) bool {
	properties := proxmox.ParseProperties(have)
	for key, value := range proxmox.ParseProperties(want) {
		if !strings.EqualFold(properties[key], value) {
			return false
		}
	}
	return true
}
