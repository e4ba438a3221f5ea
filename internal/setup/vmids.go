package setup

import (
	"fmt"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
)

// ParseVMIDs reads the flag --vmids.
func ParseVMIDs(text string) (v1alpha1.VMIDRange, error) {
	from, to, _ := strings.Cut(text, "-")
	first, err1 := strconv.ParseInt(from, 10, 32)
	last, err2 := strconv.ParseInt(to, 10, 32)
	if err1 != nil || err2 != nil {
		return v1alpha1.VMIDRange{}, fmt.Errorf("--vmids: %q is not a range such as 10000-10999", text)
	}
	return v1alpha1.VMIDRange{First: int32(first), Last: int32(last)}, nil
}
