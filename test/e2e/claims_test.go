package e2e

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// Sizes are in MiB. XFS needs 300.
const small, large = 320, 640

// claim is a PersistentVolumeClaim, which a pod has at /NAME.
type claim struct {
	name string
	// class is empty for the default one, and snapshot for a blank volume.
	class, snapshot string
	raw             bool
}

func (c cluster) create(v claim, size int) {
	c.T.Helper()
	spec := fmt.Sprintf("accessModes: [ReadWriteOnce], resources: {requests: {storage: %dMi}}", size)
	if v.class != "" {
		spec += ", storageClassName: " + v.class
	}
	if v.snapshot != "" {
		spec += ", dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: " + v.snapshot + "}"
	}
	if v.raw {
		spec += ", volumeMode: Block"
	}
	c.apply(fmt.Sprintf("apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: %s}\nspec: {%s}\n", v.name, spec))
}

// grow only asks for the large size.
func (c cluster) grow(v claim) {
	c.T.Helper()
	c.Run(fmt.Sprintf(`kubectl patch pvc %s -p '{"spec": {"resources": {"requests": {"storage": "%dMi"}}}}'`, v.name, large))
}

// deleteClaims returns once the ledger is empty.
func (c cluster) deleteClaims() {
	c.T.Helper()
	c.Run("kubectl delete volumesnapshots,pvc --all --wait=false")
	c.until("the volumes are detached and freed",
		`echo "left: $(kubectl get pv,volumeattachments -o name; `+management+`get proxmoxvolumes,proxmoxsnapshots -o name)."`, "left: .")
}

// pod idles, and runs commands on its volumes.
type pod struct {
	c          cluster
	name, node string
}

// startPod leaves the node to the scheduler, but for one to avoid.
func (c cluster) startPod(name, avoid string, claims ...claim) pod {
	c.T.Helper()
	var volumes, mounts, devices string
	for _, v := range claims {
		volumes += fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %[1]s}},", v.name)
		if v.raw {
			devices += fmt.Sprintf("{name: %s, devicePath: /%[1]s},", v.name)
		} else {
			mounts += fmt.Sprintf("{name: %s, mountPath: /%[1]s},", v.name)
		}
	}
	c.apply(fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  restartPolicy: Never
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [%q]}]}]
  volumes: [%s]
  containers: [{name: idle, image: "e2e.example/workload:v1", volumeMounts: [%s], volumeDevices: [%s]}]
`, name, avoid, volumes, mounts, devices))
	c.awaitPod(name, corev1.PodRunning)
	c.Await("kubectl exec "+name+" -- busybox true", "")
	p := pod{c: c, name: name, node: c.Run("kubectl get pod " + name + " -o jsonpath={.spec.nodeName}")}
	require.NotEqual(c.T, avoid, p.node)
	return p
}

// run takes a script without single quotes, which starts with one of busybox's programs.
func (p pod) run(script string) string {
	p.c.T.Helper()
	return p.c.Run("kubectl exec " + p.name + " -- busybox sh -ec 'busybox " + script + "'")
}

// place returns where the test keeps its text in a volume.
func (v claim) place() string {
	if v.raw {
		return "/" + v.name
	}
	return "/" + v.name + "/text"
}

// write returns once the text is on the disk.
func (p pod) write(v claim, text string) {
	p.c.T.Helper()
	p.run("echo " + text + " | busybox dd conv=fsync of=" + v.place())
}

func (p pod) read(v claim) string {
	p.c.T.Helper()
	return strings.TrimSpace(p.run("head -n 1 " + v.place()))
}

// seesGrown waits until the claim has the large size, which is the kubelet's word, and checks that in the pod.
func (p pod) seesGrown(v claim) {
	p.c.T.Helper()
	// A kubelet looks at a pod's claims when the pod changes, and otherwise only every minute or so.
	p.c.until(fmt.Sprintf("%s is large in the %s", v.name, p.name), fmt.Sprintf(
		`[ "$(kubectl get pvc %s -o jsonpath={.status.capacity.storage})" = %dMi ] || { kubectl annotate --overwrite pod %s look=$$; false; }`,
		v.name, large, p.name), "")
	script, overhead := `echo $(($(busybox stat -fc "%b * %S" /`+v.name+")))", 100<<20
	if v.raw {
		script, overhead = "blockdev --getsize64 /"+v.name, 0
	}
	size, err := strconv.Atoi(strings.TrimSpace(p.run(script)))
	require.NoError(p.c.T, err)
	assert.InDelta(p.c.T, large<<20, size, float64(overhead), v.name)
}

func (p pod) delete() {
	p.c.T.Helper()
	p.c.Run("kubectl delete pod " + p.name)
}
