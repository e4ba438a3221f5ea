package terraform

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

// shape is how a field's value is written in a configuration.
type shape int

const (
	textShape shape = iota
	wholeShape
	decimalShape
	boolShape
	// amountShape is a whole number or a string in the API, and a string here.
	amountShape
	// jsonShape has no schema in the API, and is a string of JSON here.
	jsonShape
	objectShape
	listShape
	mapShape
)

// field is one node of a CRD's schema, and the attribute that stands for it.
type field struct {
	name, attribute, description string
	shape                        shape
	// fields are an object's, and item is the element of a list or a map.
	fields []*field
	item   *field
	// listKeys are set on a list whose items each have an owner of their own.
	listKeys []string

	// fallback is the default that the API server fills in.
	fallback any
	choices  []any

	required, immutable, filled, allocated bool
}

func (k *kind) newField(name string, props apiextensionsv1.JSONSchemaProps) *field {
	k.noteRules(&props)
	f := &field{
		name: name, attribute: attributeName(name), description: oneLine(props.Description), listKeys: props.XListMapKeys,
		immutable: slices.ContainsFunc(props.XValidations, func(r apiextensionsv1.ValidationRule) bool { return r.Rule == "self == oldSelf" }),
	}
	if props.Default != nil {
		f.fallback = parseJSON(string(props.Default.Raw))
	}
	for _, choice := range props.Enum {
		f.choices = append(f.choices, parseJSON(string(choice.Raw)))
	}
	switch {
	case props.XIntOrString:
		f.shape = amountShape
	case props.Type == "array":
		f.shape, f.item = listShape, k.newField(name, *props.Items.Schema)
	case props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil:
		f.shape, f.item = mapShape, k.newField(name, *props.AdditionalProperties.Schema)
	case ptr.Deref(props.XPreserveUnknownFields, false) || slices.Contains(k.asJSON, name):
		f.shape = jsonShape
	case props.Type == "object":
		f.shape = objectShape
		for _, name := range slices.Sorted(maps.Keys(props.Properties)) {
			child := k.newField(name, props.Properties[name])
			child.required = slices.Contains(props.Required, name) && child.fallback == nil
			f.fields = append(f.fields, child)
		}
	default:
		f.shape = map[string]shape{"string": textShape, "integer": wholeShape, "number": decimalShape, "boolean": boolShape}[props.Type]
	}
	return f
}

// child returns the field under a key of an object or a map, or nil for one that only a newer server knows.
func (f *field) child(key string) *field {
	if i := slices.IndexFunc(f.fields, func(c *field) bool { return c.name == key }); i >= 0 {
		return f.fields[i]
	}
	return f.item
}

func (f *field) hasKeys() bool { return f.shape == objectShape || f.shape == mapShape }

func (f *field) listsObjects() bool { return f.shape == listShape && f.item.shape == objectShape }

var (
	// wordsOfTheirOwn would be split in the middle.
	wordsOfTheirOwn = strings.NewReplacer("IPv", "Ipv", "KiB", "Kib", "MiB", "Mib", "GiB", "Gib")
	pluralAcronym   = regexp.MustCompile(`([A-Z]{2})s($|[A-Z])`)
	wordBoundary    = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
)

// attributeName turns nextHopIP into next_hop_ip, and reservedVLANs into reserved_vlans.
func attributeName(name string) string {
	name = pluralAcronym.ReplaceAllString(wordsOfTheirOwn.Replace(name), "${1}S$2")
	return strings.ToLower(wordBoundary.ReplaceAllString(name, "$1${3}_$2$4"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// parseJSON returns text itself if it is not JSON, which the schema then refuses.
func parseJSON(text string) any {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return text
	}
	return value
}
