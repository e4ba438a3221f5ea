package terraform

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// managed is the resource of any kind.
type managed struct {
	kind *kind
	api  *api
}

var _ interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
} = (*managed)(nil)

func (m *managed) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = m.kind.typeName()
}

func (m *managed) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = m.kind.resourceSchema()
}

func (m *managed) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	m.api, _ = req.ProviderData.(*api)
}

func (m *managed) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(m.kind.check(ctx, req.Config.Raw)...)
}

// ModifyPlan says which changes replace the object, and has the server try the others.
func (m *managed) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.State.Raw.IsNull() || req.Plan.Raw.IsNull() || req.Plan.Raw.Equal(req.State.Raw) {
		return
	}
	k, config, state := m.kind, as[attributes](req.Config.Raw), as[attributes](req.State.Raw)
	plan := maps.Clone(as[attributes](req.Plan.Raw))
	for _, f := range append(k.address(), k.spec.fields...) {
		switch {
		case f.filled && config[f.attribute].IsNull() && !state[f.attribute].IsNull():
			plan[f.attribute] = state[f.attribute]
		case f.immutable && !plan[f.attribute].IsKnown():
			// It often turns out the same. If it does not, Terraform refuses to turn this update into a replacement.
			resp.Diagnostics.AddAttributeWarning(path.Root(f.attribute), "Planned as if "+f.attribute+" stays the same",
				"It is not known yet, and a change would destroy this "+k.name+". If it does change, the apply stops with "+
					"\"inconsistent final plan\" and leaves the object alone; the next plan then shows the replacement.")
		case f.immutable && !plan[f.attribute].Equal(state[f.attribute]):
			resp.RequiresReplace.Append(path.Root(f.attribute))
		}
	}
	if len(resp.RequiresReplace) > 0 {
		return
	}
	plan[idAttribute], plan[uidAttribute] = state[idAttribute], state[uidAttribute]
	// Providers that are configured from the kubeconfig cannot plan while it is unknown.
	if k.hasKubeconfig && !state[kubeconfigAttribute].IsNull() && plan["host"].Equal(state["host"]) {
		plan[kubeconfigAttribute] = state[kubeconfigAttribute]
	}
	resp.Plan.Raw = tftypes.NewValue(req.Plan.Raw.Type(), plan)

	if !req.Config.Raw.IsFullyKnown() {
		return
	}
	// Any failure but a refusal is left for the apply, which may have other rights.
	if h, err := m.api.open(ctx, k, refOf(state)); err == nil {
		before, after := k.change(req.State.Raw, req.Config.Raw)
		if _, err := h.update(ctx, before, after, metav1.DryRunAll); apierrors.IsInvalid(err) {
			k.fail(&resp.Diagnostics, "update", h.ref, err)
		}
	}
}

// change returns what a configuration owned and now owns. What Moorage writes into spec is never the configuration's to remove.
func (k *kind) change(state, config tftypes.Value) (before, after any) {
	before, after = k.spec.fromTerraform(state), k.spec.fromTerraform(config)
	for _, f := range k.spec.fields {
		if f.filled || f.allocated {
			delete(entriesOf(before), f.name)
		}
	}
	return before, after
}

func (m *managed) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r := refOf(as[attributes](req.Plan.Raw))
	h, err := m.api.open(ctx, m.kind, r)
	var object *unstructured.Unstructured
	if err == nil {
		object, err = h.create(ctx, m.kind.spec.fromTerraform(req.Config.Raw))
	}
	if err != nil {
		m.kind.fail(&resp.Diagnostics, "create", r, err)
		return
	}
	resp.State.Raw = h.settle(ctx, req.Plan.Raw, object, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		resp.Diagnostics.AddWarning("The next apply would replace "+m.kind.name+" "+r.String(),
			"It was created, and Terraform now marks it as tainted. To keep it, run `tofu untaint` or `terraform untaint` on its address.")
	}
}

func (m *managed) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r := refOf(as[attributes](req.Plan.Raw))
	h, err := m.api.open(ctx, m.kind, r)
	var object *unstructured.Unstructured
	if err == nil {
		before, after := m.kind.change(req.State.Raw, req.Config.Raw)
		object, err = h.update(ctx, before, after)
	}
	if err != nil {
		m.kind.fail(&resp.Diagnostics, "update", r, err)
		return
	}
	resp.State.Raw = h.settle(ctx, req.Plan.Raw, object, &resp.Diagnostics)
}

// settle waits if the plan asks for it, and returns the plan with its unknown values filled in. It does so after a
// timeout too, since the object exists and must be in the state.
func (h *handle) settle(ctx context.Context, plan tftypes.Value, object *unstructured.Unstructured, diagnostics *diag.Diagnostics) tftypes.Value {
	state := maps.Clone(as[attributes](plan))
	if as[bool](state[waitAttribute]) {
		var err error
		if object, err = h.awaitReady(ctx, object, timeoutOf(state)); err != nil {
			h.kind.fail(diagnostics, "wait for", h.ref, err)
		}
	}
	var unread diag.Diagnostics
	for name, value := range h.observe(context.WithoutCancel(ctx), plan.Type(), object, nil, &unread) {
		if !state[name].IsKnown() {
			state[name] = value
		}
	}
	// An error here would taint a sound cluster. The next refresh reads again.
	for _, problem := range unread {
		diagnostics.AddWarning(problem.Summary(), problem.Detail())
	}
	return tftypes.NewValue(plan.Type(), state)
}

func timeoutOf(given attributes) time.Duration {
	timeout, err := time.ParseDuration(as[string](given[timeoutAttribute]))
	if err != nil { // It is left out: the schema lets in no other text.
		return defaultTimeout
	}
	return timeout
}

func (m *managed) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := as[attributes](req.State.Raw)
	h, err := m.api.open(ctx, m.kind, refOf(state))
	var live *unstructured.Unstructured
	if err == nil {
		live, err = h.get(ctx)
	}
	if err != nil {
		m.kind.fail(&resp.Diagnostics, "read", refOf(state), err)
		return
	}
	if live == nil {
		resp.State.RemoveResource(ctx)
		return
	}
	spec := m.kind.spec.refresh(m.kind.spec.fromTerraform(req.State.Raw), live.Object["spec"])
	now := h.observe(ctx, req.State.Raw.Type(), live, spec, &resp.Diagnostics)
	now[waitAttribute], now[timeoutAttribute] = state[waitAttribute], state[timeoutAttribute]
	// A kubeconfig that may not be read is not gone, and what is configured from it must not lose its server.
	if m.kind.hasKubeconfig && resp.Diagnostics.WarningsCount() > 0 && now[uidAttribute].Equal(state[uidAttribute]) {
		now[kubeconfigAttribute] = state[kubeconfigAttribute]
	}
	resp.State.Raw = tftypes.NewValue(req.State.Raw.Type(), now)
}

func (m *managed) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := as[attributes](req.State.Raw)
	h, err := m.api.open(ctx, m.kind, refOf(state))
	if err == nil {
		err = h.remove(ctx, types.UID(as[string](state[uidAttribute])), timeoutOf(state))
	}
	if err != nil {
		m.kind.fail(&resp.Diagnostics, "delete", refOf(state), err)
	}
}

func (m *managed) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	r := ref{name: req.ID}
	if m.kind.namespaced {
		r.namespace, r.name, _ = strings.Cut(req.ID, "/")
	}
	if r.name == "" || strings.Contains(r.name, "/") || r.String() != req.ID {
		m.kind.fail(&resp.Diagnostics, "import", ref{name: req.ID}, errors.New("the id must have the form "+m.kind.idForm()))
		return
	}
	h, live, err := m.api.find(ctx, m.kind, r)
	if err != nil {
		m.kind.fail(&resp.Diagnostics, "import", r, err)
		return
	}
	t := resp.State.Raw.Type()
	resp.State.Raw = tftypes.NewValue(t, h.observe(ctx, t, live, m.kind.imported(live), &resp.Diagnostics))
}
