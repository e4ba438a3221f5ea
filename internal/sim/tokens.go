package sim

import (
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Token is an API token, without its secret.
type Token struct {
	// Separated is Proxmox's privsep: the token has only what is granted to both it and its user.
	Separated bool
	// Expire is a Unix time, or 0 for never.
	Expire  int
	Comment string
}

func tokenRoutes() []route {
	// Proxmox also lets a user manage its own tokens, but a token is never that user.
	allow := either(overUser("User.Modify"))
	fields := schema{"privsep": boolean, "expire": integer.atLeast(0), "comment": text}
	return []route{
		{endpoint: "GET /access/users/{userid}/token", allow: allow, run: listTokens},
		{endpoint: "GET /access/users/{userid}/token/{tokenid}", allow: allow, run: readToken},
		{endpoint: "POST /access/users/{userid}/token/{tokenid}", allow: allow, run: createToken, params: fields},
		{endpoint: "PUT /access/users/{userid}/token/{tokenid}", allow: allow, run: updateToken, params: fields},
		{endpoint: "DELETE /access/users/{userid}/token/{tokenid}", allow: allow, run: deleteToken},
	}
}

func (c *call) tokenID() string { return c.params["userid"] + "!" + c.params["tokenid"] }

func (a accessConfig) findToken(id string) (Token, error) {
	token, ok := a.tokens[id]
	if !ok {
		user, name, _ := strings.Cut(id, "!")
		return Token{}, failf("no such token '%s' for user '%s'", name, user)
	}
	return token, nil
}

func (a accessConfig) tokensOf(user string) []string {
	return slices.DeleteFunc(sortedKeys(a.tokens), func(id string) bool { return userOf(id) != user })
}

func (a accessConfig) removeToken(id string) {
	delete(a.tokens, id)
	delete(a.secrets, id)
	a.revoke(func(acl ACL) bool { return acl.Principal == id })
}

func (t Token) describe() object {
	return object{"privsep": digit(t.Separated), "expire": t.Expire}.setText("comment", t.Comment)
}

// describeTokens is nil for a user without any.
func (a accessConfig) describeTokens(user string) []object {
	var list []object
	for _, id := range a.tokensOf(user) {
		list = append(list, a.tokens[id].describe().setText("tokenid", strings.TrimPrefix(id, user+"!")))
	}
	return list
}

func listTokens(c *call) (any, error) {
	return append([]object{}, c.access.describeTokens(c.params["userid"])...), nil
}

func readToken(c *call) (any, error) {
	token, err := c.access.findToken(c.tokenID())
	return token.describe(), err
}

func createToken(c *call) (any, error) {
	id := c.tokenID()
	if _, exists := c.access.tokens[id]; exists {
		return nil, badParam("tokenid", "Token already exists.")
	}
	info := c.saveToken(Token{Separated: true})
	if !c.params.has("expire") {
		delete(info, "expire")
	}
	c.access.secrets[id] = uuid.NewString()
	return object{"full-tokenid": id, "info": info, "value": c.access.secrets[id]}, nil
}

func updateToken(c *call) (any, error) {
	token, err := c.access.findToken(c.tokenID())
	if err != nil {
		return nil, err
	}
	return c.saveToken(token), nil
}

// saveToken returns the token with the numbers that were sent echoed as text.
func (c *call) saveToken(token Token) object {
	token.Separated = c.params.flagOr("privsep", token.Separated)
	token.Expire = c.params.integerOr("expire", token.Expire)
	c.params.assign("comment", &token.Comment)
	c.access.tokens[c.tokenID()] = token
	return token.describe().setText("privsep", c.params["privsep"]).setText("expire", c.params["expire"])
}

func deleteToken(c *call) (any, error) {
	if _, err := c.access.findToken(c.tokenID()); err != nil {
		return nil, err
	}
	c.access.removeToken(c.tokenID())
	return nil, nil
}
