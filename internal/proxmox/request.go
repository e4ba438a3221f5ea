package proxmox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

const maxAnswerBytes = 64 << 20

type request struct {
	method, path string
	params       url.Values
	// upload, if set, is sent in place of params.
	upload *multipartBody
	// host, if set, is the one whose own endpoint is tried first.
	host string
}

func (r request) operation() string { return r.method + " " + r.path }

// pathOf joins segments so that a name stays one segment whatever it holds.
func pathOf(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}

// send makes one attempt, and reports whether the request may have reached Proxmox.
func (c *Client) send(ctx context.Context, endpoint string, r request, data any) (sent bool, err error) {
	if r.upload == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*answerTimeout)
		defer cancel()
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := c.build(ctx, endpoint, r)
	if err != nil {
		return false, err
	}
	resp, err := c.connection.http.Do(req)
	if err != nil {
		return connected.Load(), c.transportError(endpoint, r, err)
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if err != nil {
		return true, c.transportError(endpoint, r, err)
	}
	return true, c.decode(r, resp, body, data)
}

func (c *Client) build(ctx context.Context, endpoint string, r request) (*http.Request, error) {
	target := endpoint + apiPath + r.path
	var body io.Reader
	contentType := "application/x-www-form-urlencoded"
	switch {
	case r.upload != nil:
		body, contentType = r.upload.reader(), r.upload.contentType
	case r.method == http.MethodPost || r.method == http.MethodPut:
		body = strings.NewReader(r.params.Encode())
	case len(r.params) > 0:
		target += "?" + r.params.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.method, target, body)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.operation(), err)
	}
	if body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	if r.upload != nil {
		req.ContentLength = r.upload.size() // Proxmox refuses chunked bodies.
	}
	req.Header.Set("Authorization", "PVEAPIToken="+c.token.id+"="+c.token.secret)
	req.Header.Set("User-Agent", "moorage")
	return req, nil
}

func (c *Client) transportError(endpoint string, r request, err error) *Error {
	failure := &Error{Kind: Unreachable, Operation: r.operation(), TokenID: c.token.id}
	if reason, ok := distrust(err); ok {
		failure.Kind, failure.Message = Untrusted, endpoint+": "+reason
		return failure
	}
	// The outer errors hold a local port, which would make each failure look new.
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	failure.Message = c.token.redact(fmt.Sprintf("no answer from %s (%v)", endpoint, err))
	return failure
}

func (c *Client) decode(r request, resp *http.Response, body []byte, data any) error {
	var envelope struct {
		Data    json.RawMessage   `json:"data"`
		Message string            `json:"message"`
		Errors  map[string]string `json:"errors"`
	}
	malformed := json.Unmarshal(body, &envelope)
	failure := &Error{Operation: r.operation(), Status: resp.StatusCode, TokenID: c.token.id}
	if resp.StatusCode == http.StatusOK {
		// A missing list must not read as an empty one.
		if malformed == nil && data != nil && string(envelope.Data) == "null" {
			malformed = errors.New("no data")
		}
		if malformed == nil && data != nil {
			malformed = json.Unmarshal(envelope.Data, data)
		}
		if malformed == nil {
			return nil
		}
		failure.Message = fmt.Sprintf("the answer is not Proxmox's (%v)", malformed)
		return failure
	}
	message := envelope.Message
	if message == "" {
		message = strings.TrimPrefix(resp.Status, strconv.Itoa(resp.StatusCode))
	}
	for _, name := range slices.Sorted(maps.Keys(envelope.Errors)) {
		message += " " + name + ": " + envelope.Errors[name]
	}
	failure.Message = c.token.redact(strings.Join(strings.Fields(message), " "))
	failure.Kind = classify(resp.StatusCode, failure.Message)
	return failure
}
