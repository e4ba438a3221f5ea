package sim

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFingerprintIsThatOfTheCertificateServed(t *testing.T) {
	s := startSite(t, Options{})
	dialer := tls.Dialer{Config: s.client.Transport.(*http.Transport).TLSClientConfig}
	conn, err := dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL(), "https://"))
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	sum := sha256.Sum256(conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Raw)
	assert.Equal(t, strings.ToUpper(hex.EncodeToString(sum[:])), strings.ReplaceAll(s.Fingerprint(), ":", ""))
}

func TestBodiesThatProxmoxRefuses(t *testing.T) {
	s := startSite(t, Options{})
	before := s.Snapshot()
	const encoded = "application/x-www-form-urlencoded"
	status, _ := s.raw("POST /pools", encoded, io.MultiReader(strings.NewReader("poolid=a")))
	assert.Equal(t, "501 chunked transfer encoding not supported", status)
	status, _ = s.raw("DELETE /pools", encoded, strings.NewReader("poolid=a"))
	assert.Equal(t, "501 Unexpected content for method 'DELETE'", status)
	s.expect("501 for data too large", "POST /pools", "poolid=a", "comment="+strings.Repeat("x", maxFormBytes))
	assert.Equal(t, before, s.Snapshot())
}

func TestUploadPartsHaveOneOrder(t *testing.T) {
	s := startSite(t, Options{})
	sum := sha256.Sum256([]byte("data"))
	params := form("content=iso", "checksum-algorithm=sha256", "checksum="+hex.EncodeToString(sum[:]))
	for order, want := range map[string]string{
		"checksum-algorithm checksum content": "400 Bad Request",
		"content checksum checksum-algorithm": "400 Bad Request",
		"content checksum-algorithm checksum": "200 OK",
	} {
		contentType, body := multipartBody(t, params, strings.Fields(order), "a.iso", []byte("data"))
		status, _ := s.raw("POST /nodes/pve2/storage/local/upload", contentType, bytes.NewReader(body))
		assert.Equal(t, want, status, order)
	}
	assert.Equal(t, []Volume{{
		ID: "local:iso/a.iso", Storage: "local", Host: "pve2", Content: "iso", Format: "raw", Size: 512, SHA256: params.Get("checksum"),
	}}, s.Snapshot().Volumes)
}

func TestTextCannotBreakOutOfTheStatusLine(t *testing.T) {
	startSite(t, Options{}).expect("501 Method 'GET /a", "GET /a%0D%0AInjected:%20yes")
}

func TestHandlerWorksWithoutHijacking(t *testing.T) {
	s := startSite(t, Options{})
	req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, apiPrefix+"/pools/none", http.NoBody)
	req.Header.Set("Authorization", "PVEAPIToken="+s.token)
	recorder := httptest.NewRecorder()
	s.Handler().ServeHTTP(recorder, req)
	assert.Equal(t, http.StatusInternalServerError, recorder.Code)
	assert.JSONEq(t, `{"data":null,"message":"pool 'none' does not exist\n"}`, recorder.Body.String())
}

func TestLatencyOnAFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, err := newServer(Options{Latency: TypicalLatency})
		require.NoError(t, err)
		server.url = "http://sim"
		s := site{Server: server, t: t, client: serveInMemory(t, server), token: adminToken + "=wrong"}
		took := func(f func()) time.Duration {
			start := time.Now()
			f()
			return time.Since(start)
		}
		assert.Equal(t, 3010*time.Millisecond, took(func() { s.expect("401 Authentication failed!", "GET /version") }))
		s.addTemplate("shared")
		assert.Equal(t, TypicalLatency.LinkedClone, took(func() { s.must("POST /nodes/pve1/qemu/9000/clone", "newid=100") }))

		status := func() string { return column(t, s.must("GET /cluster/resources", "type=vm"), "status")[0] }
		assert.Equal(t, "unknown", status())
		time.Sleep(TypicalLatency.Statistics - time.Since(server.started))
		s.must("POST /nodes/pve1/qemu/100/status/start")
		assert.Equal(t, "stopped", status())
		time.Sleep(TypicalLatency.Statistics)
		assert.Equal(t, "running", status())
	})
}
