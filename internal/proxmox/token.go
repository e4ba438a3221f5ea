package proxmox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	tokenIDPattern     = regexp.MustCompile(`^[^\s:/!=]+@[A-Za-z][\w.-]*![A-Za-z][\w.-]+$`)
	tokenSecretPattern = regexp.MustCompile(`^[!-~]+$`)
)

// Token is an API token. Printing one shows only its id.
type Token struct {
	id, secret string
}

// NewToken checks the form of a token. White space around either part, as files and shells leave it, is dropped.
func NewToken(id, secret string) (Token, error) {
	t := Token{id: strings.TrimSpace(id), secret: strings.TrimSpace(secret)}
	// The id is not repeated, because people paste the secret into it.
	if !tokenIDPattern.MatchString(t.id) {
		return Token{}, errors.New("the token id must have the form user@realm!name")
	}
	if !tokenSecretPattern.MatchString(t.secret) {
		return Token{}, errors.New("the secret of token " + t.id + " is empty or has spaces in it")
	}
	return t, nil
}

// ID returns user@realm!name.
func (t Token) ID() string { return t.id }

// Secret returns the secret, for storing it.
func (t Token) Secret() string { return t.secret }

// redact takes the secret out of what a server said, since a proxy may quote the request.
func (t Token) redact(text string) string { return strings.ReplaceAll(text, t.secret, "(secret)") }

func (t Token) String() string { return t.id }

// GoString keeps the secret out of %#v.
func (t Token) GoString() string { return t.id }

// UserOf returns the user in a token's id.
func UserOf(tokenID string) string {
	user, _, _ := strings.Cut(tokenID, "!")
	return user
}

// rotatedSuffix ends the name of a token that has replaced another. It is stored in Proxmox, so it can never change.
var rotatedSuffix = regexp.MustCompile(`\.r[0-9a-f]{8}$`)

// TokenFamily returns the id that a token had before it was ever rotated.
func TokenFamily(tokenID string) string { return rotatedSuffix.ReplaceAllString(tokenID, "") }

// NextTokenID returns a new id in a token's family.
func NextTokenID(tokenID string) string {
	var suffix [4]byte
	_, _ = rand.Read(suffix[:]) // It never fails.
	return fmt.Sprintf("%s.r%x", TokenFamily(tokenID), suffix)
}
