package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/pki"
)

func newAuthority(t *testing.T) authority {
	ca, err := pki.NewCA("test", time.Now())
	require.NoError(t, err)
	return authority{ca}
}

func call(ctx context.Context, handler http.HandlerFunc, token, body string) *httptest.ResponseRecorder {
	request, w := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	handler(w, request)
	return w
}

func TestATokenReadsOneConfigurationWhileItsGatewayExists(t *testing.T) {
	ca := newAuthority(t)
	acme, globex := client.ObjectKey{Namespace: "acme", Name: "prod"}, client.ObjectKey{Namespace: "globex", Name: "prod"}
	s := &server{roster: &roster{wake: func(client.ObjectKey) {}}}
	for _, vpc := range []client.ObjectKey{acme, globex} {
		s.roster.publish(vpc, map[string]protocol.Config{ca.token(vpc): {Version: vpc.Namespace, Name: "gateway"}})
	}
	var config protocol.Config
	require.NoError(t, json.Unmarshal(call(t.Context(), s.sync, ca.token(acme), `{"holding": true}`).Body.Bytes(), &config))
	assert.Equal(t, "acme", config.Version)
	assert.True(t, s.roster.contact(acme, "gateway").Holding)
	assert.Zero(t, s.roster.contact(globex, "gateway"))

	for _, body := range []string{"", `{"version": "` + strings.Repeat("x", maxReportBytes) + `"}`} {
		assert.Equal(t, http.StatusBadRequest, call(t.Context(), s.sync, ca.token(acme), body).Code)
	}
	s.roster.publish(acme, nil)
	for _, token := range []string{"", ca.token(acme), newAuthority(t).token(globex)} {
		assert.Equal(t, http.StatusUnauthorized, call(t.Context(), s.sync, token, "{}").Code)
		assert.Equal(t, http.StatusUnauthorized, call(t.Context(), s.program, token, "").Code)
	}
}

func TestACallWaitsForAChangeAndSilenceIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		vpc, woken := client.ObjectKey{Name: "prod"}, make(chan client.ObjectKey, 10)
		s := &server{roster: &roster{wake: func(key client.ObjectKey) { woken <- key }}}
		publish := func(version string) {
			s.roster.publish(vpc, map[string]protocol.Config{"token": {Version: version, Name: "gateway"}})
		}
		publish("1")
		for range 30 {
			require.Equal(t, http.StatusNoContent, call(t.Context(), s.sync, "token", `{"received": "1"}`).Code)
		}
		assert.Len(t, woken, 1, "a report that repeats itself costs no reconcile")

		time.AfterFunc(time.Second, func() { publish("1") })
		time.AfterFunc(2*time.Second, func() { publish("2") })
		assert.Contains(t, call(t.Context(), s.sync, "token", `{"received": "1"}`).Body.String(), `"version":"2"`)

		time.Sleep(silentAfter)
		assert.Equal(t, contact{silent: true}, s.roster.contact(vpc, "gateway"))
		assert.Len(t, woken, 2)
	})
}
