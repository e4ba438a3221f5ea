package terraform

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
)

// The attributes that stand for no field of spec.
const (
	nameAttribute         = "name"
	namespaceAttribute    = "namespace"
	waitAttribute         = "wait_for_ready"
	timeoutAttribute      = "wait_timeout"
	idAttribute           = "id"
	uidAttribute          = "uid"
	readyAttribute        = "ready"
	messageAttribute      = "message"
	statusAttribute       = "status"
	chartVersionAttribute = "chart_version"
	kubeconfigAttribute   = "kubeconfig"
)

// takenNames are those above, and Terraform's own. A field of spec with one of them gets the prefix spec_.
var takenNames = []string{
	nameAttribute, namespaceAttribute, waitAttribute, timeoutAttribute, idAttribute, uidAttribute, readyAttribute, messageAttribute,
	statusAttribute, chartVersionAttribute, kubeconfigAttribute,
	"connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner",
}

var durationPattern = regexp.MustCompile(`^([0-9]{1,5}(ms|s|m|h)){1,4}$`)

// address are the attributes that say which object is meant.
func (k *kind) address() []*field {
	all := []*field{{name: "metadata.name", attribute: nameAttribute, description: "The object's name.", required: true, immutable: true}}
	if k.namespaced {
		all = append(all, &field{name: "metadata.namespace", attribute: namespaceAttribute, description: "The tenant's namespace.", required: true, immutable: true})
	}
	return all
}

// outputs are the attributes that say how an object is doing.
func (k *kind) outputs() []*field {
	status := *k.status
	all := []*field{
		{attribute: idAttribute, description: "What `import` takes: " + k.idForm() + "."},
		{attribute: uidAttribute, description: "The object's UID."},
		{attribute: readyAttribute, shape: boolShape, description: "Whether the object is Ready, as it is now specified."},
		{attribute: messageAttribute, description: "The message of the Ready condition, which says what is in the way."},
	}
	if len(status.fields) > 0 {
		all = append(all, &status)
	}
	if k.resource.Group == appsv1.GroupVersion.Group && k.status.child("version") != nil {
		all = append(all, &field{attribute: chartVersionAttribute, description: "Cozystack's name for `status.version`."})
	}
	if k.hasKubeconfig {
		all = append(all, &field{attribute: kubeconfigAttribute, description: "The administrator's kubeconfig. It is null until the control plane is up."})
	}
	for _, f := range all {
		f.allocated = true
	}
	return all
}

func (k *kind) idForm() string {
	if k.namespaced {
		return "NAMESPACE/NAME"
	}
	return "NAME"
}

func (k *kind) resourceSchema() schema.Schema {
	all := resourceAttributes(append(append(k.address(), k.outputs()...), k.spec.fields...), false)
	all[waitAttribute] = schema.BoolAttribute{Optional: true, Description: "Wait after a change until the object is Ready."}
	all[timeoutAttribute] = schema.StringAttribute{
		Optional: true, Description: "How long to wait for readiness or for deletion: 15m if left out, and forever if 0s.",
		Validators: []validator.String{stringvalidator.RegexMatches(durationPattern, "must be a duration such as 90s or 20m")},
	}
	return schema.Schema{Description: k.description, Attributes: all}
}

// resourceAttributes have no defaults, and are computed only where Moorage itself writes. So what is left out stays null.
func resourceAttributes(fields []*field, readOnly bool) map[string]schema.Attribute {
	all := map[string]schema.Attribute{}
	for _, f := range fields {
		all[f.attribute] = f.resourceAttribute(readOnly || f.allocated)
	}
	return all
}

func (f *field) resourceAttribute(readOnly bool) schema.Attribute {
	required, optional, computed, text := f.required && !readOnly, !f.required && !readOnly, readOnly || f.filled, f.explanation()
	nested := f.item != nil && f.item.shape == objectShape
	switch {
	case f.shape == objectShape:
		return schema.SingleNestedAttribute{Required: required, Optional: optional, Computed: computed, Description: text, Attributes: resourceAttributes(f.fields, readOnly)}
	case f.shape == listShape && nested:
		item := schema.NestedAttributeObject{Attributes: resourceAttributes(f.item.fields, readOnly)}
		return schema.ListNestedAttribute{Required: required, Optional: optional, Computed: computed, Description: text, NestedObject: item}
	case f.shape == mapShape && nested:
		item := schema.NestedAttributeObject{Attributes: resourceAttributes(f.item.fields, readOnly)}
		return schema.MapNestedAttribute{Required: required, Optional: optional, Computed: computed, Description: text, NestedObject: item}
	case f.shape == listShape:
		return schema.ListAttribute{Required: required, Optional: optional, Computed: computed, Description: text, ElementType: f.item.attributeType()}
	case f.shape == mapShape:
		return schema.MapAttribute{Required: required, Optional: optional, Computed: computed, Description: text, ElementType: f.item.attributeType()}
	case f.shape == wholeShape:
		return schema.Int64Attribute{Required: required, Optional: optional, Computed: computed, Description: text}
	case f.shape == decimalShape:
		return schema.Float64Attribute{Required: required, Optional: optional, Computed: computed, Description: text}
	case f.shape == boolShape:
		return schema.BoolAttribute{Required: required, Optional: optional, Computed: computed, Description: text}
	}
	return schema.StringAttribute{Required: required, Optional: optional, Computed: computed, Description: text, Sensitive: f.isKubeconfig()}
}

func (k *kind) dataSourceSchema() dataschema.Schema {
	all := map[string]dataschema.Attribute{}
	for _, f := range k.address() {
		all[f.attribute] = dataschema.StringAttribute{Required: true, Description: f.description}
	}
	for _, f := range append(k.outputs(), k.spec.fields...) {
		all[f.attribute] = f.dataSourceAttribute()
	}
	return dataschema.Schema{Description: k.description, Attributes: all}
}

func (f *field) dataSourceAttribute() dataschema.Attribute {
	switch f.shape {
	case objectShape:
		return dataschema.ObjectAttribute{Computed: true, Description: f.description, AttributeTypes: f.attributeType().(types.ObjectType).AttrTypes}
	case listShape:
		return dataschema.ListAttribute{Computed: true, Description: f.description, ElementType: f.item.attributeType()}
	case mapShape:
		return dataschema.MapAttribute{Computed: true, Description: f.description, ElementType: f.item.attributeType()}
	case wholeShape:
		return dataschema.Int64Attribute{Computed: true, Description: f.description}
	case decimalShape:
		return dataschema.Float64Attribute{Computed: true, Description: f.description}
	case boolShape:
		return dataschema.BoolAttribute{Computed: true, Description: f.description}
	}
	return dataschema.StringAttribute{Computed: true, Description: f.description, Sensitive: f.isKubeconfig()}
}

func (f *field) isKubeconfig() bool { return f.attribute == kubeconfigAttribute }

// explanation adds to the API's description what its schema says.
func (f *field) explanation() string {
	sentences := []string{f.description}
	var choices []string
	for _, choice := range f.choices {
		if choice != "" {
			choices = append(choices, fmt.Sprintf("`%v`", choice))
		}
	}
	if choices != nil {
		sentences = append(sentences, "One of "+strings.Join(choices, ", ")+".")
	}
	if text := compactJSON(f.fallback); f.fallback != nil && text != "{}" {
		sentences = append(sentences, "The server's default is `"+text+"`.")
	}
	if f.shape == jsonShape || f.item != nil && f.item.shape == jsonShape {
		sentences = append(sentences, "JSON, as `jsonencode` writes it.")
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}
