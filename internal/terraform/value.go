package terraform

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Between Terraform's values and the API's stands a tree in the API's form, where nil is a field that is not set.
// It may also hold these two.
type (
	// unknown is a value that is known only once the plan is applied.
	unknown struct{}
	// jsonText is a JSON string as the user wrote it, which state must repeat to the byte.
	jsonText string
)

func (f *field) attributeType() attr.Type {
	switch f.shape {
	case wholeShape:
		return types.Int64Type
	case decimalShape:
		return types.Float64Type
	case boolShape:
		return types.BoolType
	case listShape:
		return types.ListType{ElemType: f.item.attributeType()}
	case mapShape:
		return types.MapType{ElemType: f.item.attributeType()}
	case objectShape:
		object := types.ObjectType{AttrTypes: map[string]attr.Type{}}
		for _, child := range f.fields {
			object.AttrTypes[child.attribute] = child.attributeType()
		}
		return object
	}
	return types.StringType
}

// as reads a known value. Terraform has checked its type against the schema.
func as[T any](value tftypes.Value) T {
	var content T
	utilruntime.Must(value.As(&content))
	return content
}

// attributes are those of a resource or of an object in it.
type attributes = map[string]tftypes.Value

// fromTerraform leaves out what is null, and keeps what is empty.
func (f *field) fromTerraform(value tftypes.Value) any {
	switch {
	case !value.IsKnown():
		return unknown{}
	case value.IsNull():
		return nil
	}
	switch f.shape {
	case wholeShape:
		number := as[big.Float](value)
		whole, _ := number.Int64()
		return whole
	case decimalShape:
		number := as[big.Float](value)
		decimal, _ := number.Float64()
		return decimal
	case boolShape:
		return as[bool](value)
	case amountShape:
		text := as[string](value)
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(whole, 10) == text {
			return whole
		}
	case jsonShape:
		return jsonText(as[string](value))
	case listShape:
		items := []any{}
		for _, item := range as[[]tftypes.Value](value) {
			items = append(items, f.item.fromTerraform(item))
		}
		return items
	case mapShape:
		entries := map[string]any{}
		for key, item := range as[attributes](value) {
			entries[key] = f.item.fromTerraform(item)
		}
		return entries
	case objectShape:
		object, given := map[string]any{}, as[attributes](value)
		for _, child := range f.fields {
			if content := child.fromTerraform(given[child.attribute]); content != nil {
				object[child.name] = content
			}
		}
		return object
	}
	return as[string](value)
}

// toTerraform leaves out the fields that only a newer server knows.
func (f *field) toTerraform(t tftypes.Type, value any) tftypes.Value {
	if value == nil {
		return tftypes.NewValue(t, nil)
	}
	switch t := t.(type) {
	case tftypes.Object:
		content := attributes{}
		for _, child := range f.fields {
			content[child.attribute] = child.toTerraform(t.AttributeTypes[child.attribute], entriesOf(value)[child.name])
		}
		return tftypes.NewValue(t, content)
	case tftypes.Map:
		content := attributes{}
		for key, item := range entriesOf(value) {
			content[key] = f.item.toTerraform(t.ElementType, item)
		}
		return tftypes.NewValue(t, content)
	case tftypes.List:
		content := []tftypes.Value{}
		for _, item := range itemsOf(value) {
			content = append(content, f.item.toTerraform(t.ElementType, item))
		}
		return tftypes.NewValue(t, content)
	}
	if _, written := value.(jsonText); f.shape == jsonShape && !written {
		value = compactJSON(value)
	}
	if t.Is(tftypes.String) {
		value = fmt.Sprint(value)
	}
	return tftypes.NewValue(t, value)
}

// compactJSON writes what jsonencode would.
func compactJSON(value any) string {
	text, err := json.Marshal(value)
	utilruntime.Must(err)
	return string(text)
}

func entriesOf(value any) map[string]any {
	entries, _ := value.(map[string]any)
	return entries
}

func itemsOf(value any) []any {
	items, _ := value.([]any)
	return items
}
