package setup

import (
	"context"
	"fmt"
	"slices"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// account is one of the site's own users.
type account struct {
	user, secret string
	rights       []site.Right
}

func (p *Plan) accounts() []account {
	spec := p.Site.Spec
	return []account{
		{site.OperatorUser, spec.OperatorTokenSecret, site.OperatorRights(spec.Templates)},
		{site.InventoryUser, spec.InventoryTokenSecret, site.InventoryRights()},
	}
}

// Secrets returns, by user, the Secret that holds its token.
func (p *Plan) Secrets() map[string]string {
	secrets := map[string]string{}
	for _, a := range p.accounts() {
		secrets[a.user] = a.secret
	}
	return secrets
}

func (p *Plan) addAccounts(ctx context.Context, connection *proxmox.Connection, found *survey, tokenName string) error {
	for _, a := range p.accounts() {
		tokenID, err := p.workingToken(ctx, connection, a.secret)
		if err != nil {
			return err
		}
		if tokenID == "" {
			if err := p.addToken(found, a, tokenName); err != nil {
				return err
			}
			tokenID = a.user + "!" + tokenName
			// Revoking a token takes its rights with it.
			found.acls = slices.DeleteFunc(found.acls, func(acl proxmox.ACL) bool { return acl.Holder == tokenID })
		}
		p.Steps = append(p.Steps, site.GrantSteps(found.api, found.acls, tokenID, a.rights)...)
	}
	return nil
}

// workingToken returns the id of the stored token, or nothing if there is none that Proxmox accepts.
func (p *Plan) workingToken(ctx context.Context, connection *proxmox.Connection, secret string) (string, error) {
	if p.store == nil {
		return "", nil
	}
	token, err := site.ReadToken(ctx, p.store, secret)
	if err == nil {
		_, err = connection.As(token).Version(ctx)
	}
	switch {
	case err == nil:
		return token.ID(), nil
	case proxmox.Is(err, proxmox.Unauthorized), condition.From(err).Reason == site.NoTokenReason:
		return "", nil
	}
	return "", err
}

func (p *Plan) addToken(found *survey, a account, tokenName string) error {
	user := proxmox.User{ID: a.user}
	switch i := slices.IndexFunc(found.users, func(u proxmox.User) bool { return u.ID == a.user }); {
	case i < 0:
		p.Steps = append(p.Steps, site.UserStep(found.api, a.user, "", site.UserComment))
	case found.users[i].Comment != site.UserComment:
		return fmt.Errorf("the user %s exists, and setup did not make it; to hand it to Moorage, run on a host: %s",
			a.user, site.Command("pveum", "user", "modify", a.user, "--comment", site.UserComment))
	default:
		user = found.users[i]
	}
	p.Steps = append(p.Steps, site.TokenSteps(found.api, user, tokenName, func(_ context.Context, token proxmox.Token) error {
		p.issued[a.secret] = token
		return nil
	})...)
	return nil
}
