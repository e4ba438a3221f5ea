package ledger

import (
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/cli"
)

// run runs a command, and returns its stdout and its stderr.
func (s *scene) run(wantCode int, args ...string) (string, string) {
	s.T.Helper()
	var out, errOut strings.Builder
	code := cli.Run(s.T.Context(), append(args, "--kubeconfig", s.Env.State.Kubeconfig(), "--timeout", "2m"), nil, &out, &errOut)
	require.Equal(s.T, wantCode, code, out.String()+errOut.String())
	return out.String(), errOut.String()
}

// maintain drains or fences a host, and returns the reason for each guest that is left, by name.
func (s *scene) maintain(wantCode int, verb, host string) map[string]string {
	s.T.Helper()
	var report struct {
		Left []struct{ Kind, Name, Reason string }
	}
	out, _ := s.run(wantCode, "host", verb, host, "--site", s.Name, "-o", "json")
	s.must(json.Unmarshal([]byte(out), &report))
	left := map[string]string{}
	for _, g := range report.Left {
		if g.Kind != "template" {
			left[g.Name] = g.Reason
		}
	}
	return left
}

func (s *scene) undrain(host string) { s.run(0, "host", "undrain", host, "--site", s.Name) }

// volumes runs `moorage volumes` for the scene's tenant.
func (s *scene) volumes(wantCode int, args ...string) string {
	s.T.Helper()
	var out strings.Builder
	code := cli.Run(s.T.Context(), append([]string{"volumes", "--kubeconfig", s.Env.State.Kubeconfig(), "-n", s.Name}, args...), nil, &out, &out)
	require.Equal(s.T, wantCode, code, out.String())
	return out.String()
}
