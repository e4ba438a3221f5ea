package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

const (
	inBlog = "kubectl --kubeconfig blog.kubeconfig "
	inAcme = management + "-n tenant-acme "
)

func vpcNamed(name string) string {
	return "apiVersion: apps.cozystack.io/v1alpha1\nkind: VirtualPrivateCloud\nmetadata: {name: " + name + ", namespace: tenant-acme}\n" +
		"spec: {subnets: [{name: a, cidr: 198.51.100.0/24, proxmox: {}}]}\n"
}

// claimOn is a claim, and a pod that uses it on a node.
func claimOn(claim, node string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: %[1]s}
spec:
  nodeSelector: {kubernetes.io/hostname: %s}
  containers: [{name: idle, image: idle, volumeMounts: [{name: data, mountPath: /data}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: %[1]s}}]
---
`, claim, node)
}

// awaitVolumes waits until the simulator shows so many volumes on each of the workers that have any.
func awaitVolumes(t *testing.T, site *rig.Site, want map[string]int) {
	t.Helper()
	testkit.Eventually(t, func() error {
		have := map[string]int{}
		for _, vm := range site.Running("kubernetes-blog") {
			for _, drive := range vm.Config {
				if strings.Contains(drive, "wwn=") {
					have[vm.Config["name"]]++
				}
			}
		}
		if !maps.Equal(want, have) {
			return fmt.Errorf("want the volumes %v, and have %v", want, have)
		}
		return nil
	})
}

// A backup is restored beside its original, which has since made, moved and deleted things, and still runs.
func TestRestore(t *testing.T) {
	old := rig.NewShell(t)
	site := old.StartSite(sim.Options{})
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	old.Write("key.txt", key.String()+"\n")
	original := old.Start("moorage up")
	old.Run("moorage setup --yes --tenant tenant-acme --storage shared --addresses 192.0.2.100-192.0.2.199 --control-plane-address " + testkit.Loopback(t).String())
	old.Write("first.yaml", "apiVersion: moorage.dev/v1alpha1\nkind: ProxmoxNetworkZone\nmetadata: {name: default}\n"+
		"spec: {site: proxmox, bridge: vmbr1, vlanRanges: [200-299]}\n---\n"+blog("minReplicas: 2"))
	old.Run("moorage apply -f first.yaml --wait --timeout 5m")
	workers := names(old.ReadyNodes("blog"))
	require.Len(t, workers, 2)
	deleted, kept := workers[0], workers[1]
	old.Write("pods.yaml", claimOn("moved", deleted))
	old.Run(inBlog + "apply -f pods.yaml")
	awaitVolumes(t, site, map[string]int{deleted: 1})
	old.Await(inBlog+"get volumeattachments -o jsonpath={..attached}", "true")
	archive := strings.TrimSpace(old.Run("moorage backup backups/ --recipient " + key.Recipient().String()))

	t.Log("the original replaces a machine, moves a volume to the new one, and makes a volume and a VPC")
	old.Write("later.yaml", vpcNamed("later"))
	old.Run(inBlog + "delete pod moved --force; " + inAcme + "delete machines.cluster.x-k8s.io " + deleted + "; moorage apply -f later.yaml -f first.yaml --wait --timeout 5m")
	var added string
	testkit.Eventually(t, func() error {
		for _, vm := range site.Running("kubernetes-blog") {
			if added = vm.Config["name"]; !slices.Contains(workers, added) {
				return nil
			}
		}
		return fmt.Errorf("%s has not been replaced", deleted)
	})
	old.Write("pods.yaml", claimOn("moved", added)+claimOn("new", kept))
	old.Run(inBlog + "apply -f pods.yaml")
	awaitVolumes(t, site, map[string]int{added: 1, kept: 1})
	old.Run(inAcme + "wait --for=condition=AttachmentUpToDate --timeout=3m proxmoxvolumes --all")
	addressOf := func(sh *rig.Shell, machine string) string {
		return sh.Run(inAcme + "get proxmoxmachine " + machine + " -o jsonpath='{.status.addresses[1].address}'")
	}
	addedAddress := addressOf(old, added)
	revision := old.Run(inBlog + "create configmap later -o jsonpath={.metadata.resourceVersion}")

	t.Log("the copy starts read-only")
	sh := rig.NewShell(t)
	sh.Dir = old.Dir
	for script, refusal := range map[string]string{
		"moorage restore " + archive: "it is encrypted",
		"head -c -20 " + archive + " > cut; moorage restore cut --identity key.txt": "truncated or damaged",
		"moorage restore " + archive + " --identity key.txt --state " + old.State:   "is using it",
	} {
		_, err := sh.Try(script)
		assert.ErrorContains(t, err, refusal)
	}
	assert.Empty(t, sh.Run(`ls -A "$MOORAGE_STATE"`))
	before := site.Snapshot()
	site.ResetCalls()
	sh.Run("moorage restore " + archive + " --identity key.txt")
	restored := sh.Start("moorage up --backup-dir scheduled --backup-schedule '0 0 29 2 *'").Says("Moorage is read-only")
	assert.Regexp(t, `Extra .* ProxmoxVolume .* it was made since`, restored.Output())
	var status struct {
		ReadOnly    bool
		Differences []struct{ Change, Kind, Name, Detail string }
		Obstacles   []string
		Paused      []struct{ Name string }
	}
	require.NoError(t, json.Unmarshal([]byte(sh.Run("moorage restore status -o json")), &status))
	var differences []string
	for _, d := range status.Differences {
		differences = append(differences, strings.Join([]string{d.Change, d.Kind, d.Name, d.Detail}, " "))
	}
	assert.Len(t, differences, 5)
	for _, want := range []string{
		"Missing ProxmoxMachine " + deleted, "Extra ProxmoxMachine " + added + " .*reserved: its VMID, " + addedAddress, "Extra ProxmoxNetworkZone default VLAN 200",
		"Corrected ProxmoxVolume .* now attached to " + added, "Corrected ProxmoxVolume .* made since",
	} {
		assert.Regexp(t, want, strings.Join(differences, "\n"))
	}
	assert.True(t, status.ReadOnly)
	assert.Empty(t, status.Obstacles)
	assert.Equal(t, []struct{ Name string }{{"kubernetes-blog"}}, status.Paused)
	assert.Empty(t, rig.ProcessesIn(filepath.Join(sh.State, "clusters")))
	assert.Empty(t, site.Writes())

	t.Log("the copy takes over, and the original stops for good")
	sh.Run("moorage restore resume")
	original.Says("is superseded")
	require.Error(t, original.Signal(syscall.Signal(0)))
	assert.Empty(t, rig.ProcessesIn(old.State))
	_, err = old.Try("moorage up")
	require.ErrorContains(t, err, "is superseded")
	sh.Write("again.yaml", vpcNamed("again"))
	sh.Run("moorage apply -f again.yaml --wait")
	assert.Equal(t, "201", sh.Run(inAcme+"get proxmoxnetworks -o jsonpath={..spec.vlan}"))
	sh.Await(inBlog+"get --raw '/api/v1/configmaps?watch=1&timeoutSeconds=1&resourceVersion="+revision+"'", `"code":410`)
	assert.NotContains(t, sh.Run(inBlog+"get configmaps"), "later")
	assert.Equal(t, before.Guests, site.Snapshot().Guests)
	assert.Equal(t, before.Volumes, site.Snapshot().Volumes)

	t.Log("the cluster goes on when told to: its machine is replaced, and its volume comes back to where it is wanted")
	sh.Run("moorage backup blog.tar.zst --cluster blog")
	assert.Contains(t, sh.Run("moorage restore resume blog"), "machine "+deleted+" deleted")
	sh.Write("pods.yaml", claimOn("moved", kept))
	sh.Run(inBlog + "delete pod moved --force --ignore-not-found; " + inBlog + "apply -f pods.yaml; moorage apply -f first.yaml --wait --timeout 5m")
	awaitVolumes(t, site, map[string]int{kept: 2})
	sh.Await(inAcme+"get machines.cluster.x-k8s.io -o jsonpath='{..nodeRef.name}' | grep -v "+deleted+" | wc -w", "2")
	now := names(sh.ReadyNodes("blog"))
	require.Len(t, now, 2)
	replacement := slices.DeleteFunc(slices.Clone(now), func(name string) bool { return name == kept })[0]
	assert.NotContains(t, []string{addedAddress, addressOf(sh, kept)}, addressOf(sh, replacement))
	assert.Subset(t, slices.Collect(maps.Keys(site.Snapshot().Guests)), slices.Collect(maps.Keys(before.Guests)))
	assert.Len(t, site.Snapshot().Guests, len(before.Guests)+1)

	t.Log("one cluster alone goes back to before that machine, and keeps it")
	sh.Run(inBlog + "create configmap later")
	assert.Contains(t, sh.Run("moorage restore blog.tar.zst --cluster blog"), "the backup has no claim default/new")
	assert.NotContains(t, sh.Run(inBlog+"get configmaps"), "later")
	assert.Equal(t, now, strings.Fields(sh.Run(inBlog+"get nodes -o jsonpath={..items[*].metadata.name}")))
	assert.NotContains(t, sh.Run("moorage restore resume blog"), "deleted")
	assert.Empty(t, site.Incidents())
	for _, write := range site.Writes() {
		assert.NotRegexp(t, `DELETE .*/qemu/`, write)
	}
}
