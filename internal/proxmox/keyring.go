package proxmox

import "sync"

// Keyring knows which token has taken another's place. The zero value is ready for use.
type Keyring struct {
	mu sync.RWMutex
	// latest is by the place where a token is kept, and places by every token that was kept there.
	latest map[string]kept
	places map[Token]string
}

type kept struct {
	token   Token
	version uint64
	// changed is set once the place has been seen with a second token.
	changed bool
}

// Note says that a place held this token at a version. The highest version stands, so a stale read undoes nothing.
func (k *Keyring) Note(place string, version uint64, token Token) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.latest == nil {
		k.latest, k.places = map[string]kept{}, map[Token]string{}
	}
	k.places[token] = place
	latest, known := k.latest[place]
	latest.changed = latest.changed || known && latest.token != token
	if version >= latest.version {
		latest.token, latest.version = token, version
	}
	k.latest[place] = latest
}

// replaced reports whether a token has a predecessor or a successor, by its name or by what was noted.
func (k *Keyring) replaced(token Token) bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return rotatedSuffix.MatchString(token.id) || k.latest[k.places[token]].changed
}

// successor is never another user's token, since that would be other rights.
func (k *Keyring) successor(token Token) Token {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if place, known := k.places[token]; known && UserOf(k.latest[place].token.id) == UserOf(token.id) {
		return k.latest[place].token
	}
	return token
}

// Outliving returns a client that outlives its token: each call is made with the successor that keyring knows. Proxmox
// shows a task only to the token that began it, so the others' tasks are followed by watcher, which needs Sys.Audit or is nil.
func (c *Client) Outliving(keyring *Keyring, watcher *Client) *Client {
	lasting := *c
	lasting.keyring, lasting.watcher = keyring, watcher
	return &lasting
}

// current returns a client with the token of this moment.
func (c *Client) current() *Client {
	if c.keyring == nil {
		return c
	}
	fixed := *c
	fixed.token, fixed.keyring = c.keyring.successor(c.token), nil
	return &fixed
}

func (c *Client) readerOf(task Task) *Client {
	if own := c.current(); c.watcher == nil || own.token.id == task.TokenID {
		return own
	}
	return c.watcher
}
