package proxmox

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Text is a scalar as text. Proxmox sends the same field as a number, a string or a boolean, by endpoint and version.
type Text string

// UnmarshalJSON accepts any JSON value.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	switch text := string(data); text {
	case "null":
		*t = ""
	case "true":
		*t = "1"
	case "false":
		*t = "0"
	default:
		*t = Text(text)
	}
	return nil
}

// List splits one of Proxmox's lists: tags, content types, privileges.
func (t Text) List() []string {
	return strings.FieldsFunc(string(t), func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
}

// Int is a number or a boolean, however Proxmox wrote it.
type Int int64

// UnmarshalJSON accepts a number, a boolean or a numeric string.
func (n *Int) UnmarshalJSON(data []byte) error {
	var text Text
	if err := text.UnmarshalJSON(data); err != nil || text == "" {
		return err
	}
	value, err := strconv.ParseFloat(string(text), 64)
	*n = Int(value)
	return err
}

// Properties is a parsed property string, such as "local:vm-1-disk-0,size=4G". A value without a key has the key "".
type Properties map[string]string

// ParseProperties splits a property string.
func ParseProperties(text string) Properties {
	properties := Properties{}
	for part := range strings.SplitSeq(text, ",") {
		if key, value, ok := strings.Cut(part, "="); ok {
			properties[key] = value
		} else if part != "" {
			properties[""] = part
		}
	}
	return properties
}

// PropertyString builds a property string. Proxmox has no escaping there, so a value that would add a property is refused.
type PropertyString struct {
	parts []string
	err   error
}

// Set adds a property. An empty key adds the bare value.
func (p *PropertyString) Set(key, value string) *PropertyString {
	if value == "" || strings.ContainsAny(value, ",=\"\r\n") {
		p.err = fmt.Errorf("%q cannot be a value in a Proxmox property string", value)
	}
	p.parts = append(p.parts, strings.TrimPrefix(key+"="+value, "="))
	return p
}

// Build returns the property string.
func (p *PropertyString) Build() (string, error) { return strings.Join(p.parts, ","), p.err }

// ParseSize reads a disk's size property, such as 64M or 4.5G, as bytes.
func ParseSize(text string) (int64, error) {
	number, shift := text, 0
	if text != "" {
		if unit := strings.IndexByte("KMGT", text[len(text)-1]); unit >= 0 {
			number, shift = text[:len(text)-1], 10*(unit+1)
		}
	}
	value, err := strconv.ParseFloat(number, 64)
	bytes := value * float64(int64(1)<<shift)
	if inRange := bytes >= 0 && bytes < 1<<62; err != nil || !inRange {
		return 0, fmt.Errorf("%q is not a disk size", text)
	}
	return int64(bytes), nil
}

// NormalTags returns tags as Proxmox stores them.
func NormalTags(tags []string) []string {
	lower := make([]string, len(tags))
	for i, tag := range tags {
		lower[i] = strings.ToLower(tag)
	}
	slices.Sort(lower)
	return slices.Compact(lower)
}

// Mebibytes rounds a disk's size up to the unit that disks are made in.
func Mebibytes(bytes int64) int64 { return (bytes + 1<<20 - 1) >> 20 }

// Flag writes a boolean as Proxmox takes it.
func Flag(value bool) string {
	if value {
		return "1"
	}
	return "0"
}
