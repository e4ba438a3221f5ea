package kamajitest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/talos"
)

// spec is the part of a KamajiControlPlane's that takes effect here.
type spec struct {
	Version              string   `json:"version"`
	AdmissionControllers []string `json:"admissionControllers"`
	APIServer            struct {
		ExtraArgs         []string             `json:"extraArgs"`
		ExtraVolumeMounts []corev1.VolumeMount `json:"extraVolumeMounts"`
	} `json:"apiServer"`
	Network struct {
		CertSANs               []string             `json:"certSANs"`
		AdditionalServicePorts []corev1.ServicePort `json:"additionalServicePorts"`
	} `json:"network"`
	Addons struct {
		Konnectivity struct {
			Server struct {
				Port int `json:"port"`
			} `json:"server"`
		} `json:"konnectivity"`
	} `json:"addons"`
	Deployment struct {
		ExtraContainers []corev1.Container `json:"extraContainers"`
		ExtraVolumes    []corev1.Volume    `json:"extraVolumes"`
	} `json:"deployment"`
}

// pod is one control plane's programs.
type pod struct {
	owner       types.UID
	dir         string
	address     netip.Addr
	ca          *pki.CA
	signingKey  []byte
	kubeconfigs map[string][]byte

	spec        spec
	plane       *kubeproc.ControlPlane
	stopSidecar func()
}

func newPod(owner metav1.Object, dir string, address netip.Addr) (p *pod, err error) {
	p = &pod{owner: owner.GetUID(), dir: dir, address: address, stopSidecar: func() {}}
	if p.ca, err = pki.NewCA("kubernetes", time.Now()); err != nil {
		return nil, err
	}
	if p.signingKey, err = pki.NewKey(); err != nil {
		return nil, err
	}
	p.kubeconfigs, err = adminKubeconfigs(owner.GetName(), p.ca, address)
	return p, err
}

// run takes whichever patch release of the minor is installed.
func (p *pod) run(ctx context.Context, c client.Reader, cluster *clusterv1.Cluster, wanted spec) error {
	if p.plane != nil && reflect.DeepEqual(p.spec, wanted) {
		return nil
	}
	if err := p.fillVolumes(ctx, c, cluster.Namespace, wanted.Deployment.ExtraVolumes); err != nil {
		return err
	}
	if strings.Count(wanted.Version, ".") != 2 {
		return fmt.Errorf("version %q is not an exact release", wanted.Version)
	}
	binaries, err := kubebin.Finder{Offline: true}.Find(ctx, wanted.Version[:strings.LastIndex(wanted.Version, ".")])
	if err != nil {
		return err
	}
	flags := []string{"--allow-privileged=true", "--enable-bootstrap-token-auth=true", "--enable-admission-plugins=" + strings.Join(wanted.AdmissionControllers, ",")}
	network := cluster.Spec.ClusterNetwork
	if p.plane != nil {
		p.plane.Detach()
	}
	p.plane, err = kubeproc.Start(ctx, kubeproc.Config{
		Dir: filepath.Join(p.dir, "plane"), Binaries: binaries, CA: p.ca, ServiceAccountKey: p.signingKey, DieWithParent: true,
		ListenAddress: p.address, Port: apiPort, TunnelPort: wanted.Addons.Konnectivity.Server.Port, SANs: wanted.Network.CertSANs,
		ServiceCIDR:    netip.MustParsePrefix(network.Services.CIDRBlocks[0]),
		APIServerFlags: append(flags, p.mounted(wanted.APIServer.ExtraArgs, wanted.APIServer.ExtraVolumeMounts)...),
		Controllers:    []string{"*"}, Scheduler: true,
		ControllerManagerFlags: []string{"--allocate-node-cidrs=true", "--cluster-cidr=" + network.Pods.CIDRBlocks[0]},
	})
	if err != nil {
		return err
	}
	p.spec = wanted
	return p.startSidecar(ctx)
}

func (p *pod) fillVolumes(ctx context.Context, c client.Reader, namespace string, volumes []corev1.Volume) error {
	for _, volume := range volumes {
		var secret corev1.Secret
		err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: volume.Secret.SecretName}, &secret)
		if apierrors.IsNotFound(err) {
			return errLater
		}
		dir := filepath.Join(p.dir, "volumes", volume.Name)
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
		for _, item := range volume.Secret.Items {
			err = errors.Join(err, safefile.Keep(filepath.Join(dir, item.Path), secret.Data[item.Key]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mounted points a container's arguments at its volumes.
func (p *pod) mounted(args []string, mounts []corev1.VolumeMount) []string {
	args = slices.Clone(args)
	for i := range args {
		for _, mount := range mounts {
			args[i] = strings.Replace(args[i], "="+mount.MountPath, "="+filepath.Join(p.dir, "volumes", mount.Name), 1)
		}
	}
	return args
}

// startSidecar does what moorage talos-trust does, if the Service leads there.
func (p *pod) startSidecar(ctx context.Context) error {
	p.stopSidecar()
	containers := p.spec.Deployment.ExtraContainers
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return len(c.Args) > 0 && c.Args[0] == "talos-trust" })
	if i < 0 || !slices.ContainsFunc(p.spec.Network.AdditionalServicePorts, func(port corev1.ServicePort) bool {
		return port.Port == talos.TrustPort && port.TargetPort.IntVal == talos.TrustPort
	}) {
		return nil
	}
	flags := flag.NewFlagSet("talos-trust", flag.ContinueOnError)
	name, dir := flags.String("name", "", ""), flags.String("credentials", "", "")
	if err := flags.Parse(p.mounted(containers[i].Args[1:], containers[i].VolumeMounts)); err != nil {
		return err
	}
	serving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	p.stopSidecar = func() { cancel(); <-done }
	go func() {
		defer close(done)
		if err := controlplane.ServeOneCluster(serving, netip.AddrPortFrom(p.address, talos.TrustPort).String(), *name, *dir); err != nil {
			ctrl.LoggerFrom(serving).Error(err, "The certificate service stopped")
		}
	}()
	return nil
}

func (p *pod) stop() error {
	p.stopSidecar()
	if p.plane == nil {
		return kubeproc.StopOrphans(filepath.Join(p.dir, "plane"))
	}
	return p.plane.Stop()
}
