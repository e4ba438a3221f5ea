package convert

import (
	"cmp"
	"encoding/base64"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

// site is a ProxmoxSite to write, from the first login that names its URL.
type site struct {
	login
	name, key             string
	memoryPercent, filter *yaml.Node
}

// login is how one of the old programs reached Proxmox.
type login struct {
	from                            field
	url, region, tokenID, token, ca *yaml.Node
	insecure                        *yaml.Node
	// unverified marks a program that skipped TLS verification without being asked to.
	unverified, password bool
}

// siteFor returns nil if no site is to be written.
func (c *converter) siteFor(l login) *site {
	if c.SiteExists {
		l.from.note("the login is left out: site %s has its own", c.Site)
		return nil
	}
	if l.url == nil {
		l.from.note("the login is left out: it has no URL")
		return nil
	}
	key, host := l.url.Value, ""
	if endpoint, err := proxmox.ParseEndpoint(key); err == nil && !hasVariable(key) {
		if _, err := netip.ParseAddr(endpoint.Hostname()); err != nil {
			host, _, _ = strings.Cut(endpoint.Hostname(), ".")
		}
		key = endpoint.Host
	}
	if i := slices.IndexFunc(c.sites, func(s *site) bool { return s.key == key }); i >= 0 {
		s := c.sites[i]
		s.ca = cmp.Or(s.ca, l.ca)
		if s.token == nil && l.token != nil {
			s.tokenID, s.token = l.tokenID, l.token
		} else {
			l.from.note("the login is left out: site %s has the same URL, and one token", s.name)
		}
		return s
	}
	name := unique(label(cmp.Or(valueOf(l.region), host), c.Site), func(name string) bool {
		return slices.ContainsFunc(c.sites, func(s *site) bool { return s.name == name })
	})
	c.sites = append(c.sites, &site{login: l, name: name, key: key})
	return c.sites[len(c.sites)-1]
}

func (s *site) overcommit(f field) {
	percent := f.number()
	switch {
	case percent == nil:
	case s == nil || cmp.Or(s.memoryPercent, s.filter) != nil && valueOf(s.memoryPercent) != percent.Value:
		f.drop("it is now the whole site's; set spec.scheduling.overcommit.memoryPercent of the ProxmoxSite")
	case percent.Value == "0":
		s.filter = text("Memory")
	default:
		s.memoryPercent = percent
	}
}

func (s *site) manifests() []*yaml.Node {
	secret := "operator-" + s.name
	if s.unverified && s.ca == nil {
		s.from.note("Proxmox's certificate was not verified, and now is; give ProxmoxSite %s its tls.ca or tls.fingerprints", s.name)
	}
	insecure := when(valueOf(s.insecure) != "false", s.insecure)
	if insecure != nil && s.ca != nil {
		s.from.note("Proxmox's certificate is now verified, with the CA that is given")
		insecure = nil
	}
	site := manifest("ProxmoxSite", s.name, mapping(
		entry{"endpoints", sequence(s.url)}, entry{"region", when(valueOf(s.region) != s.name, s.region)},
		entry{"tls", mapping(entry{"ca", s.ca}, entry{"insecureSkipVerify", insecure})}, entry{"operatorTokenSecret", text(secret)},
		entry{"scheduling", mapping(entry{"skipFilters", sequence(s.filter)}, entry{"overcommit", mapping(entry{"memoryPercent", s.memoryPercent})})},
	))
	if s.token == nil || s.tokenID == nil {
		cause := "its token is not in the input"
		if s.password {
			cause = "Moorage takes no password"
		}
		s.from.advise([]string{
			"pveum user add moorage@pve",
			"pveum acl modify / --users moorage@pve --roles Administrator",
			"pveum user token add moorage@pve operator --privsep 0",
			"kubectl -n " + v1alpha1.SystemNamespace + " create secret generic " + secret +
				" --from-literal=" + v1alpha1.TokenIDKey + "='moorage@pve!operator' --from-literal=" + v1alpha1.TokenSecretKey + "=VALUE",
		}, "site %s has no token, since %s; `moorage setup` makes one with the least rights, and these commands an administrator's:", s.name, cause)
		return []*yaml.Node{site}
	}
	s.from.note("the token is now site %s's, in Secret %s/%s; it makes tenants, and the ProxmoxSite's condition lists the rights that it lacks", s.name, v1alpha1.SystemNamespace, secret)
	return []*yaml.Node{mapping(
		entry{"apiVersion", text("v1")}, entry{"kind", text("Secret")},
		entry{"metadata", mapping(entry{"name", text(secret)}, entry{"namespace", text(v1alpha1.SystemNamespace)})},
		entry{"stringData", mapping(entry{v1alpha1.TokenIDKey, s.tokenID}, entry{v1alpha1.TokenSecretKey, s.token})},
	), site}
}

// credentials follows a reference to a Secret, which is then left out: no token stays in a tenant's namespace.
func (c *converter) credentials(ref field) *object {
	name, namespace := valueOf(ref.get("name").text()), cmp.Or(valueOf(ref.get("namespace").text()), ref.o.namespace())
	secret := c.find("", "Secret", namespace, name)
	if secret != nil {
		secret.omitted = true
	}
	return secret
}

// secretValue accounts for a key of a Secret, which may be nil.
func secretValue(secret *object, key string) *yaml.Node {
	if secret == nil {
		return nil
	}
	plain, encoded := secret.top().peek("stringData").get(key), secret.top().peek("data").get(key)
	if plain.set() {
		return plain.text()
	}
	decoded, err := base64.StdEncoding.DecodeString(valueOf(encoded.text()))
	if err != nil || encoded.variable() {
		encoded.fail("must be base64; put a variable or plain text under stringData")
	}
	return text(strings.ToValidUTF8(strings.TrimSpace(string(decoded)), ""))
}

func (c *converter) capmoxSite(ref field) *site {
	secret := c.credentials(ref)
	if secret == nil {
		ref.drop("the Secret is not in the input")
		return nil
	}
	l := login{
		from: secret.top(), url: secretValue(secret, "url"), ca: secretValue(secret, "root_ca"),
		tokenID: secretValue(secret, "token"), token: secretValue(secret, "secret"),
	}
	switch insecure := secretValue(secret, "insecure"); {
	case insecure == nil:
		l.unverified = true
	case hasVariable(insecure.Value):
		l.insecure = text(insecure.Value)
	default:
		skip, _ := strconv.ParseBool(insecure.Value) // Any other word verifies.
		l.insecure = boolean(skip || slices.Contains([]string{"yes", "on"}, strings.ToLower(insecure.Value)))
	}
	return c.siteFor(l)
}

func (c *converter) cappxSite(server field) *site {
	secret := c.credentials(server.get("secretRef"))
	if !server.set() {
		return nil
	}
	user, password := secretValue(secret, "PROXMOX_USER"), secretValue(secret, "PROXMOX_PASSWORD")
	return c.siteFor(login{
		from: server, url: server.get("endpoint").text(), unverified: true, password: user != nil || password != nil,
		tokenID: secretValue(secret, "PROXMOX_TOKENID"), token: secretValue(secret, "PROXMOX_SECRET"),
	})
}
