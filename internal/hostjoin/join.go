package hostjoin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/safefile"
)

// PlanJoin changes nothing. On a host that has joined, its steps apply new options and the cluster's current version.
func PlanJoin(ctx context.Context, config *rest.Config, options Options) ([]Step, error) {
	if err := errors.Join(options.check(), checkHost()); err != nil {
		return nil, err
	}
	for _, program := range []string{"containerd", "runc"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%s is missing; run `apt install --no-install-recommends containerd runc`", program)
		}
	}
	reserved, err := reserve(options.ReserveMemory, options.ReserveCPU)
	if err != nil {
		return nil, err
	}
	c, err := connect(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := c.survey(ctx, config, options); err != nil {
		return nil, err
	}
	before, err := c.recordFor(ctx, options)
	if err != nil {
		return nil, err
	}
	address, err := options.nodeAddress(c.localAddress)
	if err != nil {
		return nil, err
	}
	install, err := installKubelet(ctx, c.version, options.Kubelet)
	if err != nil {
		return nil, err
	}
	files, err := render(c, before.Node, address, reserved)
	if err != nil {
		return nil, err
	}
	recordText, err := json.MarshalIndent(before, "", "  ")
	if err != nil {
		return nil, err
	}
	return slices.Concat(writes(file{recordFile, string(recordText) + "\n"}), install, writes(files...), []Step{{
		Summary: fmt.Sprintf("start %s and %s, and register Node %s at %s with a token that lasts %.0f minutes at most; pods are kept from %s of memory and %s CPUs",
			runtimeUnit, kubeletUnit, before.Node, address, tokenLifetime.Minutes(), reserved.memory, reserved.cpu),
		Take: func(ctx context.Context) error { return c.register(ctx, before.Node) },
	}}), nil
}

// recordFor returns the record of an earlier join, or else a new one.
func (c *cluster) recordFor(ctx context.Context, options Options) (*record, error) {
	joined, err := readRecord()
	if err != nil {
		return nil, err
	}
	name, err := options.nodeName(joined)
	if err != nil {
		return nil, err
	}
	if joined != nil && joined.Cluster != c.id {
		return nil, errors.New("this host is a worker of another cluster; run `moorage host leave` first")
	}
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	switch {
	case err == nil && (joined == nil || !isHost(node)):
		return nil, fmt.Errorf("the cluster has a Node %s already; pass --name, or `kubectl delete node %[1]s` if that machine is gone", name)
	case err != nil && !apierrors.IsNotFound(err):
		return nil, err
	case joined != nil:
		return joined, nil
	}
	return newRecord(name, c.id)
}

func isHost(node *corev1.Node) bool {
	return node.Spec.ProviderID == v1alpha1.HostProviderPrefix+node.Name
}

// writes leaves out the files that are as they should be.
func writes(files ...file) (steps []Step) {
	for _, f := range files {
		if now, err := os.ReadFile(f.path); err != nil || string(now) != f.text {
			steps = append(steps, Step{Summary: "write " + f.path, Detail: f.text, Take: func(context.Context) error {
				if err := write(f.path, []byte(f.text)); err != nil {
					return err
				}
				return os.Chmod(f.path, 0o644) // systemd warns of a unit that only root can read.
			}})
		}
	}
	return steps
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o711); err != nil {
		return err
	}
	return safefile.Write(path, data)
}
