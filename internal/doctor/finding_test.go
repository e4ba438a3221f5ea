package doctor

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
)

func TestOnlyVariablesAreExpandedInACommand(t *testing.T) {
	const text = `it's "$HOME" ${VLAN:?} ` + "`id`"
	line := command([]string{"printf", "%s|", text, textVariable("VLAN"), "tag=" + textVariable("VLAN"), asJSON([]any{text, numberVariable("VLAN"), textVariable("VLAN")})})
	output, err := exec.CommandContext(t.Context(), "sh", "-c", "VLAN=7; "+line).Output()
	require.NoError(t, err)
	assert.Equal(t, text+"|7|tag=7|"+asJSON([]any{text, 7, "7"})+"|", string(output))

	output, err = exec.CommandContext(t.Context(), "sh", "-c", "unset VLAN; "+line).Output()
	require.Error(t, err)
	assert.Empty(t, output)
}

// The simulator is never older than 8.4.
func TestAnOldVersionAndAFailedReadAreFindings(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/version") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = w.Write([]byte(`{"data": {"version": "8.2.4"}}`))
	}))
	defer server.Close()
	connection, err := proxmox.Connect([]string{server.URL}, proxmox.Trust{Insecure: true})
	require.NoError(t, err)
	token, err := proxmox.NewToken("root@pam!setup", "secret")
	require.NoError(t, err)

	e := &exam{}
	assert.Nil(t, e.takeSurvey(t.Context(), connection.As(token), "Proxmox"))
	require.Len(t, e.report.Findings, 3)
	assert.Contains(t, e.report.Findings[0].Problem, "upgrade to 8.4")
	assert.Contains(t, e.report.Findings[1].Problem, "could not be checked")
}
