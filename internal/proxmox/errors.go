package proxmox

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Kind classifies a failure. Proxmox has no error codes, so this is the one place that reads its texts.
type Kind int

// The kinds of failure.
const (
	// Other is any failure that says nothing certain.
	Other Kind = iota
	// Unreachable means that no answer came. A write may have been carried out all the same.
	Unreachable
	// Untrusted means that the certificate was refused, before the token was sent.
	Untrusted
	// Unauthorized means that the token is wrong, expired or disabled.
	Unauthorized
	// Forbidden means a missing privilege. For a pool's token it is also the answer about a missing guest.
	Forbidden
	// HostDown means that the endpoint could not reach the host in question.
	HostDown
	// NotFound means that the object is not where it was asked for.
	NotFound
	// Exists means that the name or id is taken.
	Exists
	// Busy means a lock, or a configuration that changed since it was read. Trying again is right.
	Busy
	// AlreadyRunning is the answer to starting a running guest.
	AlreadyRunning
	// GroupsMigrated is the answer about HA groups once Proxmox VE 9 has made rules of them.
	GroupsMigrated
	// underHA is the answer to forcing a stop on a guest that HA manages.
	underHA
	// notRunning is the answer to stopping a stopped container.
	notRunning
)

// Error is a failed call or task. It never holds a token's secret.
type Error struct {
	Kind Kind
	// Operation is the method and path, or the task.
	Operation string
	// Status is the HTTP status, or 0 for a task or when no answer came.
	Status  int
	Message string
	TokenID string
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Operation + ": " + e.Message
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %d %s", e.Operation, e.Status, e.Message))
}

// Is reports whether err is a Proxmox failure of one of these kinds.
func Is(err error, kinds ...Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(kinds, e.Kind)
}

var permissionPattern = regexp.MustCompile(`Permission check failed \((/[^,]*), ([A-Za-z.|]+)\)`)

// MissingPrivilege returns the path and privilege that a Forbidden error names, if it names any.
func (e *Error) MissingPrivilege() (path, privilege string, ok bool) {
	match := permissionPattern.FindStringSubmatch(e.Message)
	if match == nil {
		return "", "", false
	}
	privilege, _, _ = strings.Cut(match[2], "|")
	return match[1], privilege, true
}

var kindsByText = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{Forbidden, regexp.MustCompile(`Permission check failed|ACL update failed: 400`)},
	{Busy, regexp.MustCompile(`is locked \(|can't lock file|got lock request timeout|checksum mismatch \(file change|detected modified configuration`)},
	{AlreadyRunning, regexp.MustCompile(`(VM|CT) \d+ already running`)},
	{notRunning, regexp.MustCompile(`CT \d+ not running`)},
	{GroupsMigrated, regexp.MustCompile(`ha groups have been migrated to rules`)},
	{underHA, regexp.MustCompile(`Not applicable for HA resources`)},
	{Exists, regexp.MustCompile(`already exists|already defined|File exists`)},
	{NotFound, regexp.MustCompile(`^Configuration file '.*' does not exist|no such (user|task|token)|(storage|pool) '.*' does not exist`)},
}

func classify(status int, message string) Kind {
	switch status {
	case http.StatusUnauthorized:
		return Unauthorized
	case http.StatusForbidden:
		return Forbidden
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return Unreachable // Only a proxy in front of Proxmox says these.
	case 595, 596, 597, 599:
		return HostDown
	}
	for _, candidate := range kindsByText {
		if candidate.pattern.MatchString(message) {
			return candidate.kind
		}
	}
	return Other
}
