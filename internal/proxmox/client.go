package proxmox

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Client makes calls with one token.
type Client struct {
	connection *Connection
	token      Token
	refusal    error
	guard      func(context.Context) error
	// keyring and watcher are optional: see Outliving.
	keyring *Keyring
	watcher *Client
}

// As returns a client for a token.
func (c *Connection) As(token Token) *Client { return &Client{connection: c, token: token} }

// Refusing returns a client without a token, which answers every call with err and sends nothing.
func (c *Connection) Refusing(err error) *Client { return &Client{connection: c, refusal: err} }

// Guarded returns a client that asks guard before each call that may change something, and sends nothing if it refuses.
func (c *Client) Guarded(guard func(context.Context) error) *Client {
	guarded := *c
	guarded.guard = guard
	return &guarded
}

// TokenID names the token that the client's next call is made with.
func (c *Client) TokenID() string { return c.current().token.id }

func get[T any](ctx context.Context, c *Client, path string, params url.Values) (T, error) {
	var data T
	err := c.call(ctx, request{method: http.MethodGet, path: path, params: params}, &data)
	return data, err
}

func (c *Client) write(ctx context.Context, method, path string, params url.Values) error {
	return c.call(ctx, request{method: method, path: path, params: params}, nil)
}

// call tries the endpoints in turn. A read is repeated whenever no answer came; a write only if it was never sent.
func (c *Client) call(ctx context.Context, r request, data any) error {
	if c.refusal != nil {
		return c.refusal
	}
	if c.guard != nil && r.method != http.MethodGet {
		if err := c.guard(ctx); err != nil {
			return err
		}
	}
	endpoints := c.connection.endpoints
	first := int(c.connection.preferred.Load())
	if own := endpointOf(endpoints, r.host); own >= 0 {
		first = own
	}
	var failures []*Error
	for attempt := range endpoints {
		index := (first + attempt) % len(endpoints)
		began := time.Now()
		sent, err := c.current().send(ctx, endpoints[index], r, data)
		c.connection.observeCall(r, began, err)
		failure, _ := errors.AsType[*Error](err)
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		if !Is(err, Unreachable, Untrusted) {
			if r.host == "" {
				// A call that was under way must not undo SeekQuorum's move.
				c.connection.preferred.CompareAndSwap(int64(first), int64(index))
			}
			return err
		}
		failures = append(failures, failure)
		if sent && r.method != http.MethodGet {
			c.connection.preferred.Store(int64((index + 1) % len(endpoints)))
			break
		}
	}
	return combine(failures)
}

// endpointOf finds a host's own endpoint by its DNS name, or returns -1.
func endpointOf(endpoints []string, host string) int {
	return slices.IndexFunc(endpoints, func(endpoint string) bool {
		parsed, err := url.Parse(endpoint)
		if err != nil || host == "" {
			return false
		}
		label, _, _ := strings.Cut(parsed.Hostname(), ".")
		return strings.EqualFold(label, host)
	})
}

// combine names every endpoint's failure, in a steady order. A refused certificate is the more useful kind.
func combine(failures []*Error) *Error {
	slices.SortFunc(failures, func(a, b *Error) int { return strings.Compare(a.Message, b.Message) })
	combined := *failures[0]
	for _, failure := range failures[1:] {
		combined.Message += "; " + failure.Message
		if failure.Kind == Untrusted {
			combined.Kind = Untrusted
		}
	}
	return &combined
}
