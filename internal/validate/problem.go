package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Problem is one reason to refuse an object.
type Problem struct {
	// Field is a path such as spec.networks[0].vlan. It is empty for the object as a whole.
	Field  string
	Reason string
}

// newProblem keeps an API server's words about a field, without what they repeat or leave empty.
func newProblem(path, reason string) Problem {
	path = strings.TrimPrefix(path, "<nil>")
	reason = strings.NewReplacer(path+" in body ", "", "name or generateName is required", "give the object a name").Replace(reason)
	reason = typeFound.ReplaceAllString(emptyPreamble.ReplaceAllString(reason, ""), "$1, not $2")
	if needsQuotes.MatchString(reason) {
		reason += "; put the value in quotes"
	}
	return Problem{path, reason}
}

var (
	// typeFound matches the type that was written, which the server quotes as if it were the value.
	typeFound   = regexp.MustCompile(`^(must be of type [a-z,]+): "(object|array|string|integer|number|boolean)"$`)
	needsQuotes = regexp.MustCompile(`^must be of type string, not (integer|number|boolean)$`)
)

// emptyPreamble matches the start of a reason unless that quotes the value.
var emptyPreamble = regexp.MustCompile(`^Invalid value: (null: |"(object|array|string|integer|number|boolean|)": )?`)

func (p Problem) String() string {
	if p.Field == "" {
		return p.Reason
	}
	return p.Field + ": " + p.Reason
}

func unknownField(path string) Problem {
	return Problem{path, "unknown field; check its spelling and indentation"}
}

// problemsOf gives errors a steady order, with those that name no field last.
func problemsOf(errs field.ErrorList) []Problem {
	problems := make([]Problem, len(errs))
	for i, err := range errs {
		problems[i] = newProblem(err.Field, err.ErrorBody())
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return strings.Compare(cmp.Or(a.Field, "~"), cmp.Or(b.Field, "~")) })
	return slices.Compact(problems)
}
