package e2e

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/nsguest"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/test/rig"
)

const (
	// hostState lists what join could leave behind, but for containerd's directory of sockets and the tests' own files.
	hostState = `find / -xdev ! -path '/srv/*' | sort; ls /run | grep moorage; cut -d ' ' -f 5 /proc/self/mountinfo | sort
		systemctl list-units --all --plain --no-legend 'moorage*' 'kubepods*' 'cri-*'; cat /proc/sys/kernel/panic
		grep -hE 'workload|containerd|kubelet' /proc/[0-9]*/comm`
	join  = "/srv/moorage host join --kubeconfig /srv/admin.kubeconfig --kubelet /opt/bin/kubelet --reserve-cpu 500m"
	leave = "/srv/moorage host leave --kubeconfig /srv/admin.kubeconfig"

	hostWorkloads = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers: [{name: main, image: "registry.k8s.io/workload:v1"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      hostNetwork: true
      tolerations: [{key: moorage.dev/proxmox-host, operator: Exists}, {key: node.kubernetes.io/not-ready, operator: Exists}]
      containers: [{name: main, image: "registry.k8s.io/workload:v1"}]
`
)

func TestHostJoinsAndLeaves(t *testing.T) {
	needGuests(t, "namespaces", func() error {
		if err := nsguest.Check(); err != nil {
			return err
		}
		return sandbox.Check("/lib/systemd/systemd")
	})
	sh := rig.NewShell(t)
	sh.Run(`cp "$(command -v moorage)" .`)
	network := wireHost(sh)
	startManagementCluster(sh)
	host := bootHost(sh, network)
	host.run(fmt.Sprintf(`mkdir -p /etc/containerd/certs.d/registry.k8s.io /opt/cni/other /data /etc/systemd/system/multi-user.target.wants
		echo '[host."%s"]' >/etc/containerd/certs.d/registry.k8s.io/hosts.toml
		touch /etc/systemd/system/multi-user.target.wants/.keep; echo precious >/data/file; echo 0 >/proc/sys/kernel/panic`, serveImages(t)))
	before := host.run(hostState + " || true")
	const admitted = "kubectl get secrets,clusterrolebindings -A -o name | grep -E 'bootstrap-token|moorage' || true"

	t.Log("The cluster must say where its DNS is, and a dry run changes nothing.")
	assert.Contains(t, host.run("! "+join), "pass --cluster-dns")
	sh.Run("kubectl -n kube-system create service clusterip kube-dns --clusterip 10.96.0.53 --tcp 53")
	plan := host.run(join + " --dry-run")
	for _, text := range []string{"would write /etc/systemd/system/moorage-kubelet.service", "- 10.96.0.53", "clusterDomain: corp.test", "memory: 6Gi"} {
		assert.Contains(t, plan, text)
	}
	assert.Equal(t, before, host.run(hostState+" || true"))
	assert.Empty(t, sh.Run(admitted))

	t.Log("It joins, and keeps no credential but its own.")
	host.run(join)
	assert.Equal(t, "moorage-host://pve1 NoSchedule "+hostAddress, sh.Run(`kubectl get node -l moorage.dev/proxmox-host -o jsonpath='{.items[0].spec.providerID} `+
		`{.items[0].spec.taints[?(@.key=="moorage.dev/proxmox-host")].effect} {.items[0].status.addresses[0].address}'`))
	const allocatable = "kubectl get node pve1 -o jsonpath={.status.allocatable.memory}"
	sh.Await(allocatable, "1948Mi") // The kubelet keeps 100 MiB as its threshold of eviction.
	assert.Equal(t, "clusterrolebinding.rbac.authorization.k8s.io/moorage:host:pve1:renew\n", sh.Run(admitted))
	assert.Equal(t, "/var/lib/kubelet/kubeconfig\n", host.run("grep -rlE 'client-key|token:' /etc /var/lib/kubelet/kubeconfig /run/moorage-node"))
	sh.Write("workloads.yaml", hostWorkloads)
	sh.Run("kubectl apply -f workloads.yaml")
	const pods = "kubectl get pods -o jsonpath='{range .items[*]}{.status.phase} {.status.containerStatuses[0].restartCount} {end}'"
	sh.Await(pods, "Running 0 Running 0")
	assert.Regexp(t, fmt.Sprintf(`^%d\s`, runtime.NumCPU()*100000-50000),
		host.run("cd /sys/fs/cgroup; cat kubepods.slice/cpu.max 2>/dev/null || cat cpu/kubepods.slice/cpu.cfs_quota_us 2>/dev/null || cat cpu,*/kubepods.slice/cpu.cfs_quota_us"))
	assert.Equal(t, "10", host.run("cat /proc/sys/kernel/panic"))

	t.Log("Joining again changes the reservation, and no pod.")
	host.run(join + " --reserve-memory 4Gi")
	sh.Await(allocatable, "3996Mi")
	sh.Await(pods, "Running 0 Running 0")

	t.Log("Leaving stops at a volume that is in use, and at no time touches its data.")
	host.run("mkdir /var/lib/kubelet/volume; mount --bind /data /var/lib/kubelet/volume")
	assert.Contains(t, host.run(leave+" --dry-run"), "would evict the pods of Node pve1")
	assert.Contains(t, host.run("cd /var/lib/kubelet/volume; ! "+leave), "cannot unmount /var/lib/kubelet/volume")
	host.run(leave)
	assert.Equal(t, "precious\n", host.run("cat /data/file"))
	assert.Equal(t, before, host.run(hostState+" || true"))
	assert.Empty(t, sh.Run("kubectl get nodes -o name;"+admitted))
	assert.Contains(t, host.run(leave), "nothing to do")
}

// startManagementCluster starts a control plane without nodes, and points the shell's kubectl at it.
func startManagementCluster(sh *rig.Shell) {
	t, address := sh.T, netip.MustParseAddr(fabric.MachineAddress)
	config := kubeproc.Config{
		Dir: t.TempDir(), ListenAddress: address, Port: 6443, DNSDomain: "corp.test", Kubeconfig: filepath.Join(sh.Dir, "admin.kubeconfig"),
		Controllers: []string{"*"}, Scheduler: true, APIServerFlags: []string{"--enable-bootstrap-token-auth"}, DieWithParent: true,
	}
	var err error
	config.Binaries, err = kubebin.Finder{Offline: true}.Find(t.Context(), kubebin.DefaultVersion)
	require.NoError(t, err)
	config.CA, err = pki.NewCA("management", time.Now())
	require.NoError(t, err)
	config.ServiceAccountKey, err = pki.NewKey()
	require.NoError(t, err)
	running, err := kubeproc.Start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, running.Stop()) })
	sh.Env = append(sh.Env, "KUBECONFIG="+config.Kubeconfig)
}
