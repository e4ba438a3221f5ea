// Package acceptance uses the moorage binary as the README tells a user to, against the simulator.
package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/addon/addontest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", path))
	require.NoError(t, err)
	return string(text)
}

func readmeSection(t *testing.T, heading string) string {
	_, section, found := strings.Cut(read(t, "README.md"), "\n## "+heading+"\n")
	require.True(t, found, heading)
	section, _, _ = strings.Cut(section, "\n## ")
	return section
}

// blocks returns the fenced blocks of one language.
func blocks(text, language string) []string {
	var all []string
	for _, rest := range strings.Split(text, "```"+language+"\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		all = append(all, block)
	}
	return all
}

func TestDemo(t *testing.T) {
	sh := rig.NewShell(t)
	demo := sh.Start("moorage demo").Says("Ctrl-C")
	assert.Contains(t, demo.Output(), "3/3 nodes Ready")
	assert.Regexp(t, `Claim default/data is bound to volume vol-\w+, a 1Gi disk that is attached to kubernetes-demo-`, demo.Output())
	assert.NotContains(t, demo.Output(), "blocked", "nothing looks like a fault on the way")
	var zones []string
	for _, node := range sh.ReadyNodes("demo") {
		zones = append(zones, node.Labels[corev1.LabelTopologyZone])
	}
	assert.ElementsMatch(t, []string{"pve1", "pve2", "pve3"}, zones)

	tour := read(t, "docs/getting-started.md")
	sh.Write("pool.yaml", blocks(tour, "yaml")[0])
	assert.Contains(t, sh.Run(strings.Join(blocks(tour, "sh"), "")), "demo-big")
	assert.NotContains(t, sh.Run("moorage status"), "demo-big")

	other := sh.StartSite(sim.Options{})
	_, err := sh.Try("moorage setup --site other --addresses 192.0.2.100-192.0.2.199 --yes")
	require.ErrorContains(t, err, "forgets everything when it ends")
	_, err = sh.Try("moorage setup --tenant demo --yes")
	require.ErrorContains(t, err, "is another Proxmox cluster")
	assert.Empty(t, other.Writes())
	_, err = sh.Try("moorage sim")
	require.ErrorContains(t, err, "a simulator or a demo is using it")

	sh.Run(management + `patch secret -n moorage-system inventory-proxmox -p '{"stringData": {"token_secret": "wrong"}}'`)
	sh.Await("moorage status", "is wrong, expired or disabled")
	sh.Run(`set -a; . "$MOORAGE_STATE/proxmox.env"; moorage setup --tenant demo --yes`)
	demo.Stop()
	assert.Empty(t, rig.ProcessesIn(sh.State))
	assert.Empty(t, sh.Run(`find "$MOORAGE_STATE/plane" "$MOORAGE_STATE/clusters" -mindepth 1`))

	assert.Contains(t, sh.Run(`cp "$(command -v moorage)" copy; ./copy demo --exit`), "3/3 nodes Ready")
}

// The README's steps for a real Proxmox leave the site on which the other pages' examples run.
func TestTheManual(t *testing.T) {
	testkit.Program(t, "jq")
	sh := rig.NewShell(t)
	section := readmeSection(t, "On your Proxmox")
	steps := blocks(section, "sh")
	require.Len(t, steps, 3)
	sh.Write("cluster.yaml", blocks(section, "yaml")[0])

	// The simulator's variables stand in for the block that sets the operator's own.
	sh.Start("moorage sim").Says("Simulated Proxmox VE")
	for _, name := range []string{"PROXMOX_URL", "PROXMOX_TOKEN", "PROXMOX_SECRET", "PROXMOX_CA_FILE"} {
		assert.Contains(t, steps[1], name+"=")
	}
	const env = `set -a; . "$MOORAGE_STATE/proxmox.env"; `
	// Another test's Moorage may have 127.0.0.1.
	controlPlane := testkit.Loopback(t).String()
	script := strings.Replace(steps[2], "moorage setup", "moorage setup --control-plane-address "+controlPlane, 1)

	dryRun := sh.Run(env + "moorage setup --addresses 192.0.2.100-192.0.2.199 --dry-run")
	assert.Contains(t, dryRun, "\npveum user add moorage-operator@pve")
	sh.Run(env + "moorage setup --addresses 192.0.2.100-192.0.2.199 --dry-run -o yaml | moorage validate -f -")

	sh.Start(steps[0])
	_, err := sh.Try(env + "moorage setup --addresses 192.0.2.100-192.0.2.199")
	require.ErrorContains(t, err, "create the user moorage-operator@pve")
	require.ErrorContains(t, err, "nothing was changed")
	_, err = sh.Try(env + "PROXMOX_CA_FILE= moorage setup --yes")
	require.ErrorContains(t, err, "pass --ca-file")
	_, err = sh.Try(env + "PROXMOX_SECRET=wrong moorage setup --yes")
	require.ErrorContains(t, err, "does not accept token")

	// This simulator is inside the test, which can therefore switch a host off.
	topology := sim.DefaultTopology()
	topology.Storages = append(topology.Storages, sim.Storage{Name: "nvme", Type: "lvmthin"}, sim.Storage{Name: "ceph", Type: "rbd"})
	site := sh.StartSite(sim.Options{Topology: topology})
	assert.Equal(t, 3, strings.Count(sh.Run(script), " Ready "))

	charts := addontest.Serve(t, addontest.Chart{Name: "reports", Version: "1.2.3", Files: map[string]string{
		"templates/config.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: reports}, data: {replicas: '{{.Values.replicas}}'}}",
	}})
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	sh.Env = append(sh.Env, "KUBECONFIG="+filepath.Join(sh.State, "kubeconfig"))
	reader{sh, site}.follow(runnable(t, servers{
		proxmox: strings.TrimPrefix(site.URL(), "https://"), proxmoxCA: string(site.CAPEM()), factory: site.Factory,
		charts: charts.URL, controlPlane: controlPlane, recipient: key.Recipient().String(),
	}))
	assert.Empty(t, site.Incidents())
}
