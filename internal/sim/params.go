package sim

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// param describes one value. Start from text, boolean, integer, number or oneOf, and narrow it.
type param struct {
	kind       string
	mandatory  bool
	needs      string
	enum       []string
	min, max   float64
	maxLength  int
	pattern    *regexp.Regexp
	properties *propertyFormat
	// format returns what is wrong with a value, or nothing.
	format func(string) string
}

var (
	text    = param{kind: "string"}
	boolean = param{kind: "boolean"}
	integer = param{kind: "integer", min: math.Inf(-1), max: math.Inf(1)}
	number  = param{kind: "number", min: math.Inf(-1), max: math.Inf(1)}

	kindPatterns = map[string]*regexp.Regexp{
		"boolean": whole(`[01]`),
		"integer": whole(`[+-]?\d{1,18}`),
		"number":  whole(`[+-]?(\d+\.\d+|\d+\.|\.\d+|\d+)([eE][+-]?\d+)?`),
	}
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

func oneOf(choices ...string) param { return param{kind: "string", enum: choices} }

func (p param) required() param                      { p.mandatory = true; return p }
func (p param) requiring(other string) param         { p.needs = other; return p }
func (p param) atLeast(least float64) param          { p.min = least; return p }
func (p param) between(least, most float64) param    { p.min, p.max = least, most; return p }
func (p param) upTo(length int) param                { p.maxLength = length; return p }
func (p param) matching(pattern string) param        { p.pattern = whole(pattern); return p }
func (p param) checked(f func(string) string) param  { p.format = f; return p }
func (p param) holding(format *propertyFormat) param { p.properties = format; return p }

// like gives the value a named format. A %s in the complaint stands for the value.
func (p param) like(pattern, complaint string) param {
	re := whole(pattern)
	return p.checked(func(value string) string {
		if re.MatchString(value) {
			return ""
		}
		return strings.Replace(complaint, "%s", value, 1)
	})
}

// listOf is a list whose every item has the format of p.
func listOf(p param) param {
	return text.checked(func(list string) string {
		for _, item := range splitList(list) {
			if problem := p.format(item); problem != "" {
				return problem
			}
		}
		return ""
	})
}

// problem says, in Proxmox's words, what is wrong with a value.
func (p param) problem(name, value string) string {
	if re := kindPatterns[p.kind]; re != nil && !re.MatchString(value) {
		return fmt.Sprintf("type check ('%s') failed - got '%s'", p.kind, value)
	}
	if problem := p.formatProblem(name, value); problem != "" {
		return "invalid format - " + problem + "\n"
	}
	n, _ := strconv.ParseFloat(value, 64)
	numeric := p.kind == "integer" || p.kind == "number"
	switch {
	case p.enum != nil && !slices.Contains(p.enum, value):
		return fmt.Sprintf("value '%s' does not have a value in the enumeration '%s'", value, strings.Join(p.enum, ", "))
	case p.pattern != nil && !p.pattern.MatchString(value):
		return "value does not match the regex pattern"
	case p.maxLength > 0 && utf8.RuneCountInString(value) > p.maxLength:
		return fmt.Sprintf("value may only be %d characters long", p.maxLength)
	case numeric && n > p.max:
		return fmt.Sprintf("value must have a maximum value of %v", p.max)
	case numeric && n < p.min:
		return fmt.Sprintf("value must have a minimum value of %v", p.min)
	}
	return ""
}

func (p param) formatProblem(name, value string) string {
	if p.properties != nil {
		if problem := p.properties.problem(name, value); problem != "" {
			return problem
		}
	}
	if p.format != nil {
		return p.format(value)
	}
	return ""
}

// schema names every value that is allowed.
type schema map[string]param

func (s schema) with(more schema) schema {
	all := make(schema, len(s)+len(more))
	maps.Copy(all, s)
	maps.Copy(all, more)
	return all
}

func (s schema) problems(v values) map[string]string {
	problems := map[string]string{}
	for name, p := range s {
		if p.mandatory && !v.has(name) {
			problems[name] = "property is missing and it is not optional"
		}
	}
	for name, value := range v {
		p, known := s[name]
		if !known {
			problems[name] = "property is not defined in schema and the schema does not allow additional properties"
		} else if problem := p.problem(name, value); problem != "" {
			problems[name] = problem
		} else if p.needs != "" && !v.has(p.needs) {
			problems[p.needs] = fmt.Sprintf("missing property required by '%s'", name)
		}
	}
	return problems
}

const (
	dnsLabel    = `[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?`
	plainName   = `[A-Za-z0-9._-]+`
	realmName   = `[A-Za-z][A-Za-z0-9._-]+`
	userName    = `[^\s:/]+@` + realmName
	storageName = `[a-zA-Z][a-zA-Z0-9._-]*[a-zA-Z0-9]`
)

// Formats that several endpoints share.
var (
	vmID      = integer.like(`[1-9][0-9]{2,8}`, "value does not look like a valid VM ID")
	nodeName  = text.like(dnsLabel, "value does not look like a valid node name")
	dnsName   = text.like(`(`+dnsLabel+`\.)*`+dnsLabel, "value does not look like a valid DNS name")
	storageID = text.like(storageName, "storage ID '%s' contains illegal characters")
	poolID    = text.like(plainName+`(/`+plainName+`){0,2}`, "pool name '%s' contains invalid characters")
	roleID    = text.like(plainName, "role name '%s' contains invalid characters")
	groupID   = text.like(plainName, "group name '%s' contains invalid characters")
	userID    = text.like(userName, "value '%s' does not look like a valid user name").upTo(64)
	tokenID   = text.like(userName+`!`+realmName, "value '%s' does not look like a valid token ID")
	bridgeID  = text.like(`[-_.\w]+`, "invalid bridge ID '%s'")
)
