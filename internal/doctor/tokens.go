package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

const expiryNotice = 30 * 24 * time.Hour

// duty is a stored token, and what it is for.
type duty struct {
	secret string
	rights []site.Right
	// tenant is set for a tenant's token.
	tenant string
	// given is set for one that the administrator made, which neither Moorage nor setup can issue again.
	given bool
}

func (v *visit) hasOperator() bool { return v.site.Spec.OperatorTokenSecret != "" }

func (v *visit) operating() duty {
	d := duty{secret: v.site.Spec.OperatorTokenSecret, rights: site.OperatorRights(v.site.Spec.Templates)}
	if d.secret == cmp.Or(v.site.Spec.InventoryTokenSecret, d.secret) {
		d.rights = append(site.InventoryRights(), d.rights...)
	}
	return d
}

func (v *visit) auditing() duty {
	if spec := v.site.Spec; spec.InventoryTokenSecret != "" && spec.InventoryTokenSecret != spec.OperatorTokenSecret {
		return duty{secret: spec.InventoryTokenSecret, rights: site.InventoryRights(), given: !v.hasOperator()}
	}
	return v.operating()
}

func (v *visit) readToken(ctx context.Context, d duty) (proxmox.Token, bool) {
	token, err := site.ReadToken(ctx, v.API, d.secret)
	switch {
	case err == nil:
	case condition.From(err).Reason != site.NoTokenReason:
		v.cannot(checkToken, v.String(), err)
	case d.given:
		secret := &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: d.secret},
			StringData: map[string]string{v1alpha1.TokenIDKey: textVariable("TOKEN"), v1alpha1.TokenSecretKey: textVariable("SECRET")},
		}
		v.add(checkToken, Failure, "Secret "+d.secret, "it is missing or holds no token", note("Set TOKEN to the token's id, USER@REALM!NAME, and SECRET to its secret."), v.create(secret))
	case d.tenant != "":
		v.add(checkToken, Failure, tenantNamed(d.tenant).String(), "its token's Secret is missing or damaged", v.reissue(d)...)
	default:
		v.add(checkToken, Failure, v.String(), err.Error(), note("Setup issues a new token, and asks for an administrator's to do so:"), here("moorage", "setup", "--site", v.name))
	}
	return token, err == nil
}

// reissue has the tenant's controller issue another token, which any change of the Secret prompts.
func (v *visit) reissue(d duty) []Step {
	return []Step{
		note("Moorage issues a new token when it finds the Secret gone:"),
		v.kubectl("delete", "secret", "--namespace", v1alpha1.SystemNamespace, d.secret, "--ignore-not-found"),
	}
}

// admitAuditor makes sure that the listings are whole, since Proxmox silently leaves out what a token may not see.
func (v *visit) admitAuditor(ctx context.Context, d duty) bool {
	if !v.accepted(ctx, v.auditor, d) {
		return false
	}
	roles, err := v.auditor.Roles(ctx)
	if err == nil {
		v.accounts, err = v.auditor.Users(ctx)
	}
	if err == nil {
		v.acls, err = v.auditor.ACLs(ctx)
	}
	if err != nil {
		v.cannot(checkPrivileges, v.String(), err)
		return false
	}
	v.roles = map[string][]string{}
	for _, role := range roles {
		v.roles[role.ID] = role.Privileges.List()
	}
	return v.sufficient(ctx, v.auditor, site.InventoryRights())
}

// siteTokens returns the operator's client, or nil if that cannot be relied on.
func (v *visit) siteTokens(ctx context.Context) *proxmox.Client {
	if d := v.auditing(); d.secret != v.operating().secret {
		v.lasting(v.auditor.TokenID())
		v.modest(ctx, v.auditor, d)
	}
	if !v.hasOperator() {
		return v.connection.Refusing(site.ErrNoOperator)
	}
	return v.token(ctx, v.operating())
}

// token returns a client if the token can do its duty.
func (v *visit) token(ctx context.Context, d duty) *proxmox.Client {
	token, ok := v.readToken(ctx, d)
	api := v.connection.As(token)
	if !ok || !v.accepted(ctx, api, d) {
		return nil
	}
	v.lasting(token.ID())
	works := v.sufficient(ctx, api, d.rights)
	v.modest(ctx, api, d)
	if !works {
		return nil
	}
	return api
}

func (v *visit) terms(tokenID string) (account proxmox.User, terms proxmox.TokenInfo) {
	user, name, _ := strings.Cut(tokenID, "!")
	if i := slices.IndexFunc(v.accounts, func(a proxmox.User) bool { return a.ID == user }); i >= 0 {
		account = v.accounts[i]
	}
	if i := slices.IndexFunc(account.Tokens, func(t proxmox.TokenInfo) bool { return t.Name == name }); i >= 0 {
		terms = account.Tokens[i]
	}
	return account, terms
}

func endsBy(expires proxmox.Int, when time.Time) bool {
	return expires != 0 && int64(expires) < when.Unix()
}

func enableUser(user string) Step {
	return onProxmox("pveum", "user", "modify", user, "--enable", "1", "--expire", "0")
}

func prolongToken(tokenID string) Step {
	user, name, _ := strings.Cut(tokenID, "!")
	return onProxmox("pveum", "user", "token", "modify", user, name, "--expire", "0")
}

// accepted tells why Proxmox refuses a token, as far as the auditor can see.
func (v *visit) accepted(ctx context.Context, api *proxmox.Client, d duty) bool {
	id := api.TokenID()
	_, err := api.Version(ctx)
	account, terms := v.terms(id)
	switch subject := "token " + id; {
	case err == nil:
	case !proxmox.Is(err, proxmox.Unauthorized):
		v.cannot(checkToken, subject, err)
	case account.ID != "" && (account.Enabled == 0 || endsBy(account.Expires, time.Now())):
		v.add(checkToken, Failure, subject, "its user is disabled or has expired", enableUser(account.ID))
	case endsBy(terms.Expires, time.Now()):
		v.add(checkToken, Failure, subject, "it has expired", prolongToken(id))
	case d.tenant != "" && !d.given:
		v.add(checkToken, Failure, subject, "Proxmox refuses it: it was revoked, or its secret is wrong", v.reissue(d)...)
	default:
		v.add(checkToken, Failure, subject, "Proxmox refuses it: it was revoked, has expired or is disabled, or its secret is wrong", v.replacement(id, d)...)
	}
	return err == nil
}

func (v *visit) replacement(id string, d duty) []Step {
	user, name, _ := strings.Cut(id, "!")
	var fix []Step
	switch account, terms := v.terms(id); {
	case v.accounts == nil:
		// The refused token is the one that would have seen which of these is needed.
		fix = []Step{note("If its user or the token is gone, skip the lines that fail for that reason."), enableUser(user), onProxmox("pveum", "user", "token", "remove", user, name)}
	case account.ID == "":
		fix = []Step{onProxmox("pveum", "user", "add", user)}
	case terms.Name != "":
		fix = []Step{onProxmox("pveum", "user", "token", "remove", user, name)}
	}
	fix = append([]Step{note("These lines replace the token, and so lock out whatever else uses it. If you have its secret, set SECRET to that and run only the last.")}, fix...)
	fix = append(fix, onProxmox("pveum", "user", "token", "add", user, name, "--privsep", "1"))
	fix = append(fix, v.grants(nil, id, d.rights)...)
	// The secret goes through a pipe, so that it shows in no list of processes.
	store := v.kubectl("patch", "secret", "--namespace", v1alpha1.SystemNamespace, d.secret, "--patch-file", "/dev/stdin")
	store.Command = command([]string{"printf", "%s", asJSON(map[string]map[string]string{"stringData": {v1alpha1.TokenSecretKey: textVariable("SECRET")}})}) + " | " + store.Command
	return append(fix, note("Set SECRET to the value that `token add` printed."), store)
}

func (v *visit) lasting(id string) {
	account, terms := v.terms(id)
	soon, subject := time.Now().Add(expiryNotice), "token "+id
	day := func(at proxmox.Int) string { return time.Unix(int64(at), 0).UTC().Format(time.DateOnly) }
	if endsBy(account.Expires, soon) {
		v.add(checkToken, Warning, subject, fmt.Sprintf("its user expires on %s", day(account.Expires)), enableUser(account.ID))
	}
	if endsBy(terms.Expires, soon) {
		v.add(checkToken, Warning, subject, fmt.Sprintf("it expires on %s", day(terms.Expires)), prolongToken(id))
	}
}
