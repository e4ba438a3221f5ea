package terraform

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

// access yields a cluster's kubeconfig without storing it in a plan or in the state.
type access struct {
	kind *kind
	api  *api
}

var _ ephemeral.EphemeralResourceWithConfigure = (*access)(nil)

func (a *access) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = a.kind.typeName()
}

func (a *access) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	all := map[string]schema.Attribute{
		kubeconfigAttribute: schema.StringAttribute{Computed: true, Sensitive: true, Description: "The administrator's kubeconfig."},
	}
	for _, f := range a.kind.address() {
		all[f.attribute] = schema.StringAttribute{Required: true, Description: f.description}
	}
	resp.Schema = schema.Schema{Description: "A cluster's kubeconfig, kept out of plans and state.", Attributes: all}
}

func (a *access) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	a.api, _ = req.ProviderData.(*api)
}

func (a *access) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	r := refOf(as[attributes](req.Config.Raw))
	h, _, err := a.api.find(ctx, a.kind, r)
	var kubeconfig *string
	if err == nil {
		kubeconfig, err = h.kubeconfig(ctx)
	}
	if err == nil && kubeconfig == nil {
		err = errors.New("it has none yet; set wait_for_ready on the cluster")
	}
	if err != nil {
		a.kind.fail(&resp.Diagnostics, "read the kubeconfig of", r, err)
		return
	}
	resp.Diagnostics.Append(resp.Result.SetAttribute(ctx, path.Root(kubeconfigAttribute), kubeconfig)...)
}
