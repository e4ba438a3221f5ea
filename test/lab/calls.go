package lab

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

// Writes lists the calls other than reads, as method and path.
func (l *Lab) Writes() []string {
	var writes []string
	for _, call := range l.Sim.Calls() {
		if call.Method != http.MethodGet {
			writes = append(writes, call.Method+" "+call.Path)
		}
	}
	return writes
}

// Calls lists the calls whose method and path, joined by a space, hold text.
func (l *Lab) Calls(text string) []sim.Call {
	return slices.DeleteFunc(l.Sim.Calls(), func(c sim.Call) bool { return !strings.Contains(c.Method+" "+c.Path, text) })
}

// AwaitCalls waits until Calls has at least so many.
func (l *Lab) AwaitCalls(text string, count int) {
	l.T.Helper()
	testkit.Eventually(l.T, func() error {
		if got := len(l.Calls(text)); got < count {
			return fmt.Errorf("%d of %d calls with %q", got, count, text)
		}
		return nil
	})
}

var guestPath = regexp.MustCompile(`/(?:qemu|lxc)/(\d+)`)

// Target returns the VMID that a call acts on, or 0. For a clone that is the new guest's.
func Target(call sim.Call) int {
	text := call.Params.Get("newid") + call.Params.Get("vmid")
	if match := guestPath.FindStringSubmatch(call.Path); text == "" && match != nil {
		text = match[1]
	}
	vmid, _ := strconv.Atoi(text)
	return vmid
}
