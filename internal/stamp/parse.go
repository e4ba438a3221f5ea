package stamp

import (
	"strconv"
	"strings"
)

// Find returns the first stamp in a description that bears this VMID. Whose it is, the caller must check.
func Find(description string, vmid int) (Stamp, bool) {
	for line := range strings.Lines(description) {
		values := map[string]string{}
		for _, field := range strings.Fields(line) {
			key, value, _ := strings.Cut(field, "=")
			values[key] = value
		}
		s := Stamp{Installation: values["installation"], Kind: values["kind"], Namespace: values["namespace"], Name: values["name"], ID: values["id"], VMID: vmid}
		if values["vmid"] == strconv.Itoa(vmid) && s.In(line) {
			return s, true
		}
	}
	return Stamp{}, false
}
