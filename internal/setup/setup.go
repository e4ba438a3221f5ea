// Package setup turns an administrator's token and a few answers into a usable site: Moorage's own least-privilege
// tokens in Proxmox, and a site, a first tenant and an image in the management API.
package setup

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// Request is what the operator said. An empty field is taken from an earlier setup, proposed from what Proxmox shows,
// or asked for.
type Request struct {
	Site, Tenant string
	Endpoints    []string
	TLS          v1alpha1.SiteTLS

	// These are as the operator writes them. Lists are separated by commas.
	Bridge, VLAN, Addresses, Prefix, Gateway, DNS string
	LoadBalancerAddresses                         string
	Storage, Pool, VMIDs                          string
	ControlPlaneAddress, ImageFactory             string
	Addons, ChartRepository, RegistryMirrors      string
}

// Question is about one field of a Request.
type Question struct {
	// Flag names the field.
	Flag, Text string
	// Proposal is empty if there is none.
	Proposal string
}

// Operator answers questions.
type Operator interface {
	Ask(Question) (string, error)
	// Reject is told why an answer will not do. If it returns nil, the question is asked again.
	Reject(error) error
}

// Plan is all that a setup will do.
type Plan struct {
	// Steps change Proxmox.
	Steps []site.Step
	// Objects are to be applied once the steps are taken.
	Site   *v1alpha1.ProxmoxSite
	Tenant *v1alpha1.ProxmoxTenant
	Image  *v1alpha1.ProxmoxImage
	// ReplacesWorkers is set if the registry mirrors of a site that exists change.
	ReplacesWorkers bool

	store  client.Client
	issued map[string]proxmox.Token
}

// Make reads Proxmox and the management API, and changes neither. Without a store it plans a first setup, to be shown only.
func Make(ctx context.Context, connection *proxmox.Connection, admin proxmox.Token, store client.Client, request Request, operator Operator) (*Plan, error) {
	found, err := takeSurvey(ctx, connection.As(admin))
	if err != nil {
		return nil, err
	}
	known, err := recall(ctx, store, request)
	if err != nil {
		return nil, err
	}
	i := &interview{request: request, operator: operator, survey: found, memory: known}
	plan := &Plan{store: store, issued: map[string]proxmox.Token{}}
	if plan.Site, err = i.site(ctx); err != nil {
		return nil, err
	}
	earlier := known.site.Spec
	plan.ReplacesWorkers = earlier.Endpoints != nil && !equality.Semantic.DeepEqual(earlier.RegistryMirrors, plan.Site.Spec.RegistryMirrors)
	if plan.Tenant, err = i.tenant(plan.Site); err != nil {
		return nil, err
	}
	plan.Image = i.image(plan.Tenant)
	if plan.Steps, err = site.Preparation(ctx, found.api, plan.Site.Spec.Templates); err != nil {
		return nil, err
	}
	return plan, plan.addAccounts(ctx, connection, found, known.tokenName)
}

// Objects returns what is to be applied.
func (p *Plan) Objects() []client.Object { return []client.Object{p.Site, p.Tenant, p.Image} }

// Take makes the changes in Proxmox. It stores the tokens last, so that no controller uses one before it has its rights.
func (p *Plan) Take(ctx context.Context) error {
	for _, step := range p.Steps {
		if err := step.Take(ctx); err != nil {
			return err
		}
	}
	for secret, token := range p.issued {
		if err := site.WriteToken(ctx, p.store, secret, token); err != nil {
			return fmt.Errorf("storing token %s: %w", token, err)
		}
	}
	return nil
}
