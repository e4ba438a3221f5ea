package upgrades

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/testkit"
)

// database is one pod with a claim on the storage that it is named after. It would rather have a node to itself.
const database = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %[1]s, namespace: default}
spec:
  selector: {matchLabels: {app: db, storage: %[1]s}}
  template:
    metadata: {labels: {app: db, storage: %[1]s}}
    spec:
      containers: [{name: db, image: db.invalid/db, volumeMounts: [{name: data, mountPath: /data}]}]
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: %[1]s, resources: {requests: {storage: 1Gi}}}
`

// startDatabase returns the handle of the database's volume, once it runs.
func startDatabase(t *testing.T, c client.Client, storage string) string {
	set := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, database, storage), set))
	require.NoError(t, c.Create(t.Context(), set))
	volume, err := volumeOf(t.Context(), c, awaitDatabase(t, c, storage))
	require.NoError(t, err)
	return volume.Spec.CSI.VolumeHandle
}

func awaitDatabase(t *testing.T, c client.Client, storage string) (pod *corev1.Pod) {
	t.Helper()
	testkit.Eventually(t, func() error {
		pod = &corev1.Pod{}
		err := c.Get(t.Context(), client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: storage + "-0"}, pod)
		if err == nil && (pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil) {
			err = fmt.Errorf("pod %s on %q does not run: %+v", pod.Name, pod.Spec.NodeName, pod.Status)
		}
		return err
	})
	return pod
}

func volumeOf(ctx context.Context, c client.Client, pod *corev1.Pod) (*corev1.PersistentVolume, error) {
	claim, volume := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: "data-" + pod.Name}, claim); err != nil {
		return nil, err
	}
	return volume, c.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, volume)
}

// runPods does what the simulated kubelets leave out, and a disruption budget counts: it reports a database as Ready
// once its volume is attached to its node.
func runPods(t *testing.T, c client.Client) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var kubelets sync.WaitGroup
	kubelets.Go(func() {
		for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
			var pods corev1.PodList
			// What fails, as it does while the API server restarts, is tried again.
			_ = c.List(ctx, &pods, client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"status.phase": string(corev1.PodPending)})
			for i := range pods.Items {
				if pod := &pods.Items[i]; attached(ctx, c, pod) {
					pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
					_ = c.Status().Update(ctx, pod)
				}
			}
		}
	})
	return func() { cancel(); kubelets.Wait() }
}

func attached(ctx context.Context, c client.Client, pod *corev1.Pod) bool {
	var attachments storagev1.VolumeAttachmentList
	volume, err := volumeOf(ctx, c, pod)
	return err == nil && c.List(ctx, &attachments) == nil && slices.ContainsFunc(attachments.Items, func(a storagev1.VolumeAttachment) bool {
		return a.Status.Attached && a.DeletionTimestamp == nil && a.Spec.NodeName == pod.Spec.NodeName && *a.Spec.Source.PersistentVolumeName == volume.Name
	})
}
