package terraform

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// source is the data source of any kind. It shows the whole spec, with the server's defaults.
type source struct {
	kind *kind
	api  *api
}

var _ datasource.DataSourceWithConfigure = (*source)(nil)

func (s *source) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = s.kind.typeName()
}

func (s *source) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = s.kind.dataSourceSchema()
}

func (s *source) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	s.api, _ = req.ProviderData.(*api)
}

func (s *source) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	r, t := refOf(as[attributes](req.Config.Raw)), req.Config.Raw.Type()
	h, live, err := s.api.find(ctx, s.kind, r)
	if err != nil {
		s.kind.fail(&resp.Diagnostics, "read", r, err)
		return
	}
	resp.State.Raw = tftypes.NewValue(t, h.observe(ctx, t, live, live.Object["spec"], &resp.Diagnostics))
}
