package conformance

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	writerName = "writer"
	page       = "/data/index.html"
	webPort    = 8080
	webService = "web"

	idle      = "exec busybox sleep 86400"
	findProof = `busybox grep -q "$PROOF" `
)

// shell asks of an image no program but busybox, under that name.
func shell(script string) []string { return []string{"busybox", "sh", "-ec", script} }

// pod runs a script on a worker, and is Ready while probe succeeds. Both find the run's proof in $PROOF.
func (r *run) pod(name string, on worker, script, probe string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: inCluster(name), Spec: corev1.PodSpec{
		NodeSelector:                  map[string]string{corev1.LabelHostname: on.node.Labels[corev1.LabelHostname]},
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers: []corev1.Container{{
			Name: name, Image: r.PodImage, Command: shell(script), Env: []corev1.EnvVar{{Name: "PROOF", Value: r.proof}},
			ReadinessProbe: &corev1.Probe{
				ProbeHandler:  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: shell(probe)}},
				PeriodSeconds: 2, TimeoutSeconds: 10,
			},
		}},
	}}
	pod.Labels = map[string]string{"app": name}
	return pod
}

func withVolume(pod *corev1.Pod) *corev1.Pod {
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName}}
	pod.Spec.Volumes = []corev1.Volume{{Name: claimName, VolumeSource: source}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: claimName, MountPath: "/data"}}
	return pod
}

// writer puts the proof in the volume and in its log, and serves the volume.
func (r *run) writer() *corev1.Pod {
	script := fmt.Sprintf(`echo "$PROOF" | busybox dd conv=fsync of=%s; echo "$PROOF"; exec busybox httpd -f -p %d -h /data`, page, webPort)
	return withVolume(r.pod(writerName, r.workers[0], script, findProof+page))
}

func (r *run) reader() *corev1.Pod {
	return withVolume(r.pod("reader", r.workers[1], idle, findProof+page))
}

// measurer shares the writer's mount, and is Ready once the file system is larger than its disk first was.
func (r *run) measurer() *corev1.Pod {
	before := resource.MustParse(firstSize)
	probe := fmt.Sprintf(`size=$(($(busybox stat -fc "%%b * %%S" /data))); echo "the file system has $size bytes"; busybox test "$size" -gt %d`, before.Value())
	return withVolume(r.pod("measurer", r.workers[0], idle, probe))
}

func writerService(name string, kind corev1.ServiceType) *corev1.Service {
	return &corev1.Service{ObjectMeta: inCluster(name), Spec: corev1.ServiceSpec{
		Type: kind, Selector: map[string]string{"app": writerName}, Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(webPort)}},
	}}
}

func (r *run) checkWriter(ctx context.Context) error { return r.awaitPod(ctx, r.writer()) }
func (r *run) checkReader(ctx context.Context) error { return r.awaitPod(ctx, r.reader()) }

// checkLogs crosses the tunnel from the control plane to a kubelet.
func (r *run) checkLogs(ctx context.Context) error {
	api, err := kubernetes.NewForConfig(r.config)
	if err != nil {
		return err
	}
	return r.await(ctx, func() error {
		log, err := api.CoreV1().Pods(r.writer().Namespace).GetLogs(writerName, &corev1.PodLogOptions{}).DoRaw(ctx)
		if err == nil && !strings.Contains(string(log), r.proof) {
			err = fmt.Errorf("the pod's log lacks what it printed: %.200q", log)
		}
		return err
	})
}

// checkPodNetwork reaches the writer by a Service's address, and checkPodDNS by its name.
func (r *run) checkPodNetwork(ctx context.Context) error {
	service := writerService(webService, corev1.ServiceTypeClusterIP)
	if err := r.cluster.Create(ctx, service); err != nil {
		return err
	}
	return r.visitFromPod(ctx, "by-address", service.Spec.ClusterIP)
}

func (r *run) checkPodDNS(ctx context.Context) error {
	return r.visitFromPod(ctx, "by-name", webService)
}

// visitFromPod reads the proof from the other worker.
func (r *run) visitFromPod(ctx context.Context, name, host string) error {
	return r.startPod(ctx, r.pod(name, r.workers[1], idle, "busybox wget -q -O - http://"+net.JoinHostPort(host, "80")+"/ | "+findProof))
}

// startPod returns once a new pod is Ready.
func (r *run) startPod(ctx context.Context, pod *corev1.Pod) error {
	if err := r.cluster.Create(ctx, pod); err != nil {
		return err
	}
	return r.awaitPod(ctx, pod)
}

func (r *run) awaitPod(ctx context.Context, pod *corev1.Pod) error {
	return r.await(ctx, func() error {
		if err := r.cluster.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			return err
		}
		if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			return nil
		}
		return r.withWarning(ctx, fmt.Errorf("pod %s is %s and not Ready", pod.Name, pod.Status.Phase), pod.Name)
	})
}
