package sim

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const oneHost = "hosts:\n  - {name: pve, cpus: 1, memoryGiB: 1}\n"

func TestATopologyAsEditorsSaveIt(t *testing.T) {
	want := Topology{Hosts: []Host{{Name: "pve", CPUs: 1, MemoryGiB: 1}}}
	for _, saved := range []string{oneHost, "\uFEFF" + strings.ReplaceAll("# site\n---\n---\n"+oneHost+"---\n# end\n", "\n", "\r\n")} {
		got, err := ParseTopology([]byte(saved))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	s := startSite(t, Options{Topology: want})
	assert.Equal(t, []string{"node"}, column(t, s.must("GET /cluster/status"), "type"), "one host stands alone")
}

func TestBadTopologies(t *testing.T) {
	withBridge := func(bridge string) string {
		return "hosts: [{name: pve, cpus: 1, memoryGiB: 1, bridges: [" + bridge + "]}]"
	}
	for _, c := range []struct{ file, want string }{
		{"", "found 0 documents"},
		{oneHost + "---\n" + oneHost, "found 2 documents"},
		{strings.Repeat("#", maxTopologyBytes+1), "limit of 1 MiB"},
		{"cluster: a", "found 0 hosts"},
		{oneHost + "storage: []", "line 3: field storage not found"},
		{oneHost + oneHost, `"hosts" already defined`},
		{oneHost + "  - {name: pve, cpus: 1, memoryGiB: 1}", `host "pve" is listed twice`},
		{"hosts: [{name: pve}]", `host "pve": cpus must be at least 1`},
		{withBridge("{name: vmbr0, address: 192.0.2.11}"), `bridge "vmbr0": address "192.0.2.11" must be IPv4 with a prefix length`},
		{withBridge("{name: vmbr0, address: 192.0.2.11/24, gateway: 198.51.100.1}"), "in the network of the bridge's address"},
		{oneHost + "storages: [{name: pool, type: cifs}]", `type "cifs" is not simulated; use one of [dir drbd lvm lvmthin nfs pbs rbd zfspool]`},
		{oneHost + "storages: [{name: thin, type: lvmthin, content: [iso]}]", `cannot hold "iso"`},
		{oneHost + "storages: [{name: thin, type: lvmthin, shared: true}]", "cannot be shared"},
		{oneHost + "storages: [{name: thin, type: lvmthin, path: /srv}]", "does not apply to type lvmthin"},
		{oneHost + "storages: [{name: files, type: dir, hosts: [other]}]", `there is no host "other"`},
	} {
		_, err := ParseTopology([]byte(c.file))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestTheManualsTopologyStarts(t *testing.T) {
	manual, err := os.ReadFile("../../docs/simulator.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	topology, err := ParseTopology([]byte(example))
	require.NoError(t, err)
	startSite(t, Options{Topology: topology}).expect("200 OK", "GET /cluster/resources")
}

func FuzzParseTopology(f *testing.F) {
	f.Add([]byte(oneHost + "storages: [{name: files, type: dir}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		topology, err := ParseTopology(data)
		if err != nil {
			return
		}
		s, err := newServer(Options{Topology: topology})
		require.NoError(t, err)
		defer s.cancel()
		site{Server: s, t: t}.must("GET /cluster/resources")
	})
}
