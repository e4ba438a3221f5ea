package convert

import (
	"cmp"
	"net/netip"
	"slices"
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
