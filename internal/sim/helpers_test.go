package sim

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// site is a running simulator with an HTTPS client, which acts as the administrator unless changed by as.
type site struct {
	*Server
	t      *testing.T
	client *http.Client
	token  string
}

func startSite(t *testing.T, opts Options) site {
	t.Helper()
	s, err := Start(opts)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(s.CAPEM()))
	// Without reuse the transport never repeats a request whose connection was dropped.
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	id, secret := s.AdminToken()
	return site{s, t, &http.Client{Transport: transport}, id + "=" + secret}
}

// withStorage is the default topology with one more.
func withStorage(storage Storage) Topology {
	topology := DefaultTopology()
	topology.Storages = append(topology.Storages, storage)
	return topology
}

// form makes parameters from "key=value" pairs.
func form(pairs ...string) url.Values {
	params := url.Values{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		params.Set(key, value)
	}
	return params
}

// try is Do for "METHOD /path".
func (s site) try(endpoint string, pairs ...string) (json.RawMessage, error) {
	method, path, _ := strings.Cut(endpoint, " ")
	return s.Do(method, path, form(pairs...))
}

func (s site) must(endpoint string, pairs ...string) json.RawMessage {
	s.t.Helper()
	data, err := s.try(endpoint, pairs...)
	require.NoError(s.t, err)
	return data
}

func (s site) fails(want, endpoint string, pairs ...string) {
	s.t.Helper()
	_, err := s.try(endpoint, pairs...)
	require.ErrorContains(s.t, err, want)
}

// raw sends a request over HTTPS. The status of a dropped connection is "dropped".
func (s site) raw(endpoint, contentType string, body io.Reader) (status string, data json.RawMessage) {
	s.t.Helper()
	method, path, _ := strings.Cut(endpoint, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.URL()+apiPrefix+path, body)
	require.NoError(s.t, err)
	req.Header.Set("Authorization", "PVEAPIToken="+s.token)
	req.Header.Set("Content-Type", contentType)
	response, err := s.client.Do(req)
	if err != nil {
		return "dropped", nil
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct{ Data json.RawMessage }
	_ = json.NewDecoder(response.Body).Decode(&answer)
	return response.Status, answer.Data
}

func (s site) send(endpoint string, pairs ...string) (status string, data json.RawMessage) {
	s.t.Helper()
	if strings.HasPrefix(endpoint, "P") {
		return s.raw(endpoint, "application/x-www-form-urlencoded", strings.NewReader(form(pairs...).Encode()))
	}
	return s.raw(endpoint+"?"+form(pairs...).Encode(), "", http.NoBody)
}

// expect sends a request over HTTPS and checks its status line.
func (s site) expect(want, endpoint string, pairs ...string) json.RawMessage {
	s.t.Helper()
	status, data := s.send(endpoint, pairs...)
	require.Equal(s.t, want, status, endpoint)
	return data
}

// as makes a user with a token, and gives it roles from "path=role" pairs.
func (s site) as(user string, acls ...string) site {
	s.t.Helper()
	s.must("POST /access/users", "userid="+user)
	for _, acl := range acls {
		path, role, _ := strings.Cut(acl, "=")
		s.must("PUT /access/acl", "path="+path, "roles="+role, "users="+user)
	}
	token := decode[struct{ Value string }](s.t, s.must("POST /access/users/"+user+"/token/test", "privsep=0"))
	s.token = user + "!test=" + token.Value
	return s
}

// addTemplate makes template 9000 on pve1 from the recorded image, which stays on the storage "files".
func (s site) addTemplate(storage string) {
	s.t.Helper()
	s.must("POST /storage", "storage=files", "type=dir", "path=/srv/files", "content=import")
	image, err := os.Open(transcripts + "/files/base.qcow2")
	require.NoError(s.t, err)
	defer func() { _ = image.Close() }()
	require.NoError(s.t, s.Upload("pve1", "files", "base.qcow2", image))
	s.must("POST /nodes/pve1/qemu", "vmid=9000", "scsi0="+storage+":0,import-from=files:import/base.qcow2")
	s.must("POST /nodes/pve1/qemu/9000/template")
}

func decode[T any](t *testing.T, data json.RawMessage) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(data, &value))
	return value
}

// column picks one key from each object in a list.
func column(t *testing.T, data json.RawMessage, key string) (picked []string) {
	t.Helper()
	for _, row := range decode[[]any](t, data) {
		picked = append(picked, lookUp(row, key))
	}
	return picked
}

func lookUp(value any, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return fmt.Sprint(value)
}

func multipartBody(t *testing.T, form url.Values, order []string, filename string, data []byte) (contentType string, body []byte) {
	var buffer bytes.Buffer
	w := multipart.NewWriter(&buffer)
	for _, name := range order {
		if form.Has(name) {
			require.NoError(t, w.WriteField(name, form.Get(name)))
		}
	}
	part, err := w.CreateFormFile("filename", filename)
	require.NoError(t, err)
	_, err = part.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return w.FormDataContentType(), buffer.Bytes()
}

// pipeListener stands in for a socket, on which a fake clock would never advance.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }

func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func serveInMemory(t *testing.T, s *Server) *http.Client {
	listener := make(pipeListener)
	s.serve(listener)
	t.Cleanup(s.Close)
	return &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		listener <- server
		return client, nil
	}}}
}
