package setup

import (
	"fmt"
	"strings"
)

// interview completes a request.
type interview struct {
	request  Request
	operator Operator
	survey   *survey
	memory   *memory
}

// settle hands accept the value that was given, or else the operator's answers until one will do.
func (i *interview) settle(given string, q Question, accept func(string) error) error {
	for {
		value := strings.TrimSpace(given)
		if value == "" {
			var err error
			if value, err = i.operator.Ask(q); err != nil {
				return err
			}
		}
		err := accept(value)
		if err == nil {
			return nil
		}
		err = fmt.Errorf("--%s: %w", q.Flag, err)
		if given != "" {
			return err
		}
		if err := i.operator.Reject(err); err != nil {
			return err
		}
	}
}

// none is the answer that empties a field.
const none = "none"

func list(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
