package sim

import (
	"slices"
	"strings"
)

// propertyFormat describes a property string such as "virtio,bridge=vmbr0,tag=7".
type propertyFormat struct {
	// defaultKey takes the part that has no "key=".
	defaultKey string
	keys       schema
	// pairedKey lets "choice=value" stand for "defaultKey=choice,pairedKey=value", as in "virtio=MAC".
	pairedKey string
}

var booleanWords = map[string]string{"on": "1", "yes": "1", "true": "1", "off": "0", "no": "0", "false": "0"}

// split takes a property string apart, or says what is wrong with its syntax.
func (f *propertyFormat) split(s string) (parts values, problem string) {
	parts = values{}
	for part := range strings.SplitSeq(s, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		key, value, keyed := strings.Cut(part, "=")
		switch {
		case !keyed && f.defaultKey == "":
			return nil, "value without key, but schema does not define a default key"
		case !keyed:
			key, value = f.defaultKey, part
		case key == "" || value == "":
			return nil, "missing key in comma-separated list property"
		case f.pairedKey != "" && slices.Contains(f.keys[f.defaultKey].enum, key):
			if parts.has(f.defaultKey) {
				return nil, "key alias '" + f.defaultKey + "' is already defined"
			}
			parts[f.defaultKey], key = key, f.pairedKey
		}
		if parts.has(key) {
			return nil, "duplicate key in comma-separated list property: " + key
		}
		if digit, ok := booleanWords[strings.ToLower(value)]; ok && f.keys[key].kind == "boolean" {
			value = digit
		}
		parts[key] = value
	}
	return parts, ""
}

func (f *propertyFormat) problem(name, s string) string {
	parts, problem := f.split(s)
	if problem != "" {
		return problem
	}
	problems := f.keys.problems(parts)
	if len(problems) == 0 {
		return ""
	}
	lines := []string{"format error"}
	for _, key := range sortedKeys(problems) {
		lines = append(lines, name+"."+key+": "+problems[key])
	}
	return strings.Join(lines, "\n")
}

// parse reads a string that has passed its schema.
func (f *propertyFormat) parse(s string) values {
	parts, _ := f.split(s)
	return parts
}

// print writes the default key first and the others in order.
func (f *propertyFormat) print(parts values) string {
	var out []string
	if first, ok := parts[f.defaultKey]; ok {
		if parts.has(f.pairedKey) {
			first += "=" + parts[f.pairedKey]
		} else if strings.Contains(first, "=") {
			first = f.defaultKey + "=" + first
		}
		out = append(out, first)
	}
	for _, key := range sortedKeys(parts) {
		if key != f.defaultKey && key != f.pairedKey {
			out = append(out, key+"="+parts[key])
		}
	}
	return strings.Join(out, ",")
}
