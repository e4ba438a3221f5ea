package cli

import (
	"context"
	"regexp"
)

type warningsKey struct{}

// policyPreamble would make a warning read like a failure.
var policyPreamble = regexp.MustCompile(`^Validation failed for ValidatingAdmissionPolicy '[^']*' with binding '[^']*': `)

// collectWarnings makes requests with the returned context add the server's warnings to a list.
func collectWarnings(ctx context.Context, warnings *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, warnings)
}

type warningRouter struct{}

func (warningRouter) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, ok := ctx.Value(warningsKey{}).(*[]string); ok {
		*warnings = append(*warnings, policyPreamble.ReplaceAllString(text, ""))
	}
}
