package sim

import (
	"regexp"
	"slices"
	"strings"
)

// check is the permission check that a route declares. It sees parameters that are not yet validated.
type check func(*call) error

func anyone(*call) error { return nil }

var pathVariable = regexp.MustCompile(`\{\w+\}`)

// privilege needs any of the privileges on a path, in which {name} stands for a parameter.
func privilege(template string, anyOf ...string) check {
	return func(c *call) error {
		path := pathVariable.ReplaceAllStringFunc(template, func(v string) string { return c.params[strings.Trim(v, "{}")] })
		return c.require(cleanPath(path), anyOf...)
	}
}

func onGuest(anyOf ...string) check { return privilege("/vms/{vmid}", anyOf...) }

func onStorage(anyOf ...string) check { return privilege("/storage/{storage}", anyOf...) }

func both(first, second check) check {
	return func(c *call) error {
		if err := first(c); err != nil {
			return err
		}
		return second(c)
	}
}

// either refuses without naming a path or privilege, as Proxmox does.
func either(checks ...check) check {
	return func(c *call) error {
		if slices.ContainsFunc(checks, func(allow check) bool { return allow(c) == nil }) {
			return nil
		}
		return forbidden("")
	}
}
