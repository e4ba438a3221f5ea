package doctor_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
)

// hostPrograms hand their arguments, as a real shell has split them, to onHost. Those that only show something do nothing.
const hostPrograms = `pveum() { printf '%s\0' pveum "$@"; }; pvesm() { printf '%s\0' pvesm "$@"; }; pvesh() { printf '%s\0' pvesh "$@"; }
pvecm() { :; }; ss() { :; }
`

// paste runs the indented lines of the doctor's output, one after another.
func (c *clinic) paste(output string, variables ...string) {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "    #") {
			continue
		}
		cmd := exec.CommandContext(c.T.Context(), "sh", "-ec", hostPrograms+line)
		cmd.Env = slices.Concat(os.Environ(), []string{"KUBECACHEDIR=" + c.cache}, variables)
		printed, err := cmd.CombinedOutput()
		require.NoError(c.T, err, "%s%s", line, printed)
		if words := strings.Split(string(printed), "\x00"); len(words) > 1 {
			var issued struct{ Value string }
			if json.Unmarshal(c.onHost(words[:len(words)-1]), &issued) == nil && issued.Value != "" {
				variables = append(variables, "SECRET="+issued.Value)
			}
		}
	}
}

// hostCommands are the API calls that Proxmox's commands stand for. A word in capitals is a positional argument, which
// goes into the path or else becomes the parameter of that name.
var hostCommands = [][2]string{
	{"pveum acl modify PATH", "PUT /access/acl"},
	{"pveum acl delete PATH", "PUT /access/acl?delete=1"},
	{"pveum group add GROUPID", "POST /access/groups"},
	{"pveum pool add POOLID", "POST /pools"},
	{"pveum pool modify POOLID", "PUT /pools"},
	{"pveum pool delete POOLID", "DELETE /pools"},
	{"pveum role add ROLEID", "POST /access/roles"},
	{"pveum role modify ROLEID", "PUT /access/roles/ROLEID"},
	{"pveum role delete ROLEID", "DELETE /access/roles/ROLEID"},
	{"pveum user add USERID", "POST /access/users"},
	{"pveum user modify USERID", "PUT /access/users/USERID"},
	{"pveum user token add USERID NAME", "POST /access/users/USERID/token/NAME"},
	{"pveum user token modify USERID NAME", "PUT /access/users/USERID/token/NAME"},
	{"pveum user token remove USERID NAME", "DELETE /access/users/USERID/token/NAME"},
	{"pvesm add TYPE STORAGE", "POST /storage"},
	{"pvesm set STORAGE", "PUT /storage/STORAGE"},
	{"pvesm remove STORAGE", "DELETE /storage/STORAGE"},
	{"pvesh create ENDPOINT", "POST ENDPOINT"},
	{"pvesh set ENDPOINT", "PUT ENDPOINT"},
	{"pvesh delete ENDPOINT", "DELETE ENDPOINT"},
}

func (c *clinic) onHost(words []string) json.RawMessage {
next:
	for _, command := range hostCommands {
		pattern := strings.Fields(command[0])
		method, path, _ := strings.Cut(command[1], " ")
		path, query, _ := strings.Cut(path, "?")
		params, _ := url.ParseQuery(query)
		for i, part := range pattern {
			switch positional := part == strings.ToUpper(part); {
			case i >= len(words) || !positional && words[i] != part:
				continue next
			case positional && strings.Contains(path, part):
				path = strings.Replace(path, part, words[i], 1)
			case positional:
				params.Set(strings.ToLower(part), words[i])
			}
		}
		for option := range slices.Chunk(words[len(pattern):], 2) {
			name, dashed := strings.CutPrefix(option[0], "--")
			require.True(c.T, dashed && len(option) == 2, "%q", words)
			params.Set(name, option[1])
		}
		if steps := strings.Split(path, "/"); len(steps) > 3 && steps[3] == "network" {
			c.changeNetwork(method, steps[2], steps[4:], params)
			return nil
		}
		answer, err := c.Sim.Do(method, path, params)
		require.NoError(c.T, err, "%q", words)
		return answer
	}
	require.FailNow(c.T, "no such command", "%q", words)
	return nil
}

// changeNetwork stands in for the part of the API that the simulator does not serve. As there, a change is pending
// until the network is reloaded, and drops an address that it does not repeat.
func (c *clinic) changeNetwork(method, host string, iface []string, params url.Values) {
	if method == http.MethodPut && len(iface) == 0 {
		c.Sim.AddBridge(host, c.pending[host])
		return
	}
	require.Equal(c.T, "bridge", params.Get("type"))
	c.pending[host] = sim.Bridge{
		Name: params.Get("iface") + strings.Join(iface, ""), VLANAware: params.Get("bridge_vlan_aware") == "1",
		Port: params.Get("bridge_ports"), Address: params.Get("cidr"), Gateway: params.Get("gateway"),
	}
}
