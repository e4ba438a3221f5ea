package sim

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// statusUnreachable is what pveproxy answers when it cannot forward a request to another host.
const statusUnreachable = 595

// Error is a refusal by the API.
type Error struct {
	Status  int
	Message string
	// Fields holds the problem with each parameter of a 400.
	Fields map[string]string

	// bare errors come from the HTTP server and not from the API, so they have no body.
	bare bool
}

// Error words the refusal as Proxmox does when it quotes one in a task or in another error.
func (e *Error) Error() string {
	if e.Status == http.StatusInternalServerError {
		return e.Message
	}
	lines := []string{fmt.Sprintf("%d %s", e.Status, e.Message)}
	for _, name := range sortedKeys(e.Fields) {
		lines = append(lines, name+": "+e.Fields[name])
	}
	return strings.Join(lines, "\n")
}

func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Status: http.StatusInternalServerError, Message: err.Error()}
}

// failf makes the 500 that Proxmox gives for nearly everything.
func failf(format string, args ...any) error {
	return &Error{Status: http.StatusInternalServerError, Message: fmt.Sprintf(format, args...)}
}

// failedTo puts a prefix before an error, which also turns a 400 or 403 into a 500.
func failedTo(prefix string, err error) error {
	if err == nil {
		return nil
	}
	return failf("%s %v", prefix, err)
}

func badParams(fields map[string]string) error {
	return &Error{Status: http.StatusBadRequest, Message: "Parameter verification failed.", Fields: fields}
}

func badParam(name, format string, args ...any) error {
	return badParams(map[string]string{name: fmt.Sprintf(format, args...)})
}

func forbidden(detail string) error {
	if detail != "" {
		detail = " (" + detail + ")"
	}
	return &Error{Status: http.StatusForbidden, Message: "Permission check failed" + detail}
}

func bareError(status int, message string) error {
	return &Error{Status: status, Message: message, bare: true}
}

// unmodelled refuses something that Proxmox would do.
func unmodelled(what string) error {
	return &Error{Status: http.StatusNotImplemented, Message: "the simulator does not model " + what}
}
