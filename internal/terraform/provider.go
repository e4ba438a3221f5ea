// Package terraform is terraform-provider-moorage. One resource and one data source serve all kinds, with attributes
// derived from the CRDs.
package terraform

import (
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"k8s.io/client-go/rest"
)

const (
	providerName = "moorage"
	// providerAddress is the provider's source in required_providers.
	providerAddress = "moorage.dev/moorage/" + providerName
)

// Serve answers the Terraform or OpenTofu that started this process, until that is done.
func Serve(ctx context.Context) error {
	return providerserver.Serve(ctx, func() provider.Provider { return moorage{} }, providerserver.ServeOpts{Address: providerAddress})
}

type moorage struct{}

var _ provider.ProviderWithEphemeralResources = moorage{}

func (moorage) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = providerName
}

func (moorage) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = settingsSchema()
}

func (moorage) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	// A setting that is not known yet must not pass for one that is left out, which may mean another server.
	if !req.Config.Raw.IsFullyKnown() {
		return
	}
	var s settings
	resp.Diagnostics.Append(req.Config.Get(ctx, &s)...)
	shared := &api{config: func() (*rest.Config, error) { return s.restConfig(os.Getenv) }}
	resp.ResourceData, resp.DataSourceData, resp.EphemeralResourceData = shared, shared, shared
}

func (moorage) Resources(context.Context) (all []func() resource.Resource) {
	for _, k := range kinds() {
		all = append(all, func() resource.Resource { return &managed{kind: k} })
	}
	return all
}

func (moorage) DataSources(context.Context) (all []func() datasource.DataSource) {
	for _, k := range kinds() {
		all = append(all, func() datasource.DataSource { return &source{kind: k} })
	}
	return all
}

func (moorage) EphemeralResources(context.Context) (all []func() ephemeral.EphemeralResource) {
	for _, k := range kinds() {
		if k.hasKubeconfig {
			all = append(all, func() ephemeral.EphemeralResource { return &access{kind: k} })
		}
	}
	return all
}
