package provider

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// onHost makes the call that a pveum or pvesm line stands for, and stores the token that it prints.
func (s *scene) onHost(line string) {
	command, options, _ := strings.Cut(strings.ReplaceAll(line, "'", ""), " --")
	words, params := strings.Fields(command), url.Values{}
	for option := range strings.SplitSeq(options, " --") {
		if name, value, ok := strings.Cut(option, " "); ok {
			params.Set(name, value)
		}
	}
	last := words[len(words)-1]
	if strings.HasPrefix(command, "pveum user token add ") {
		token := s.issueToken(words[4], last, params)
		require.NoError(s.T, site.WriteToken(s.T.Context(), s.Env.Client, s.secretFor(token.ID()), token))
		return
	}
	call, known := map[string]struct{ method, path, argument string }{
		"pveum acl modify":  {"PUT", "/access/acl", "path"},
		"pveum pool add":    {"POST", "/pools", "poolid"},
		"pveum pool modify": {"PUT", "/pools", "poolid"},
		"pveum role add":    {"POST", "/access/roles", "roleid"},
		"pveum user add":    {"POST", "/access/users", "userid"},
		"pvesm add dir":     {"POST", "/storage", "storage"},
	}[strings.TrimSuffix(command, " "+last)]
	require.True(s.T, known, line)
	params.Set(call.argument, last)
	if words[0] == "pvesm" {
		params.Set("type", words[2])
	}
	_, err := s.Sim.Do(call.method, call.path, params)
	require.NoError(s.T, err, line)
}

func (s *scene) issueToken(user, name string, params url.Values) proxmox.Token {
	s.T.Helper()
	answer, err := s.Sim.Do("POST", "/access/users/"+user+"/token/"+name, params)
	require.NoError(s.T, err)
	var issued struct{ Value string }
	require.NoError(s.T, json.Unmarshal(answer, &issued))
	token, err := proxmox.NewToken(user+"!"+name, issued.Value)
	require.NoError(s.T, err)
	return token
}
