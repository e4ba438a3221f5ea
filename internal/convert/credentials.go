package convert

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
