package guest

import (
	"maps"
	"strconv"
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

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

func flagIfSet(on bool) string {
	if !on {
		return ""
	}
	return flag(on)
}

func optionalFlag(on *bool) string {
	if on == nil {
		return ""
	}
	return flag(*on)
}

func withoutEmpty[M ~map[string]string](values M) M {
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}
