package hostjoin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PlanLeave changes nothing, and returns no steps for a host that has not joined. Without a config the cluster is left
// as it is. Evictions are reported to out.
func PlanLeave(ctx context.Context, config *rest.Config, out io.Writer) ([]Step, error) {
	if err := checkHost(); err != nil {
		return nil, err
	}
	before, err := readRecord()
	if before == nil {
		return nil, err
	}
	var evict, forget []Step
	if config != nil {
		c, err := connect(ctx, config)
		if err != nil {
			return nil, err
		}
		if c.id != before.Cluster {
			return nil, errors.New("this host is a worker of another cluster; pass that one's kubeconfig, or --without-cluster if it is gone")
		}
		evict = []Step{{Summary: "evict the pods of Node " + before.Node, Take: func(ctx context.Context) error { return c.drain(ctx, before.Node, out) }}}
		forget = []Step{{Summary: "delete Node " + before.Node + " and its rights", Take: func(ctx context.Context) error { return c.forget(ctx, before.Node) }}}
	}
	dirs := append([]string{kubeletDir, dataDir, runDir}, before.NewDirs...)
	return slices.Concat(evict, []Step{{Summary: "stop the kubelet, the remaining pods and containerd, and remove their units", Take: stopWorker}}, forget, []Step{
		{Summary: "unmount the pods' volumes, and remove " + strings.Join(dirs, ", "), Take: func(context.Context) error { return removeUnmounted(dirs) }},
		{Summary: "put back the kernel settings that the kubelet changed", Take: func(context.Context) error { return before.restoreSysctls() }},
		{Summary: "remove " + configDir, Take: func(context.Context) error { return os.RemoveAll(configDir) }},
	}), nil
}

// ownNode returns nil if the Node is gone, or if another machine has taken its name.
func (c *cluster) ownNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !isHost(node) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return node, nil
}

func (c *cluster) drain(ctx context.Context, name string, out io.Writer) error {
	node, err := c.ownNode(ctx, name)
	if node == nil {
		return err
	}
	helper := &drain.Helper{Ctx: ctx, Client: c, GracePeriodSeconds: -1, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, Out: out, ErrOut: out}
	if systemctl(ctx, "is-active", kubeletUnit) != nil {
		helper.SkipWaitForDeleteTimeoutSeconds = 1 // Only a kubelet confirms that a pod has ended.
	}
	if err := drain.RunCordonOrUncordon(helper, node, true); err != nil {
		return err
	}
	if err := drain.RunNodeDrain(helper, name); err != nil {
		// The library's advice names a flag of kubectl's.
		cause := strings.ReplaceAll(err.Error(), " (use --force to override)", "")
		return fmt.Errorf("%s; move or delete those pods, or `kubectl uncordon %s` to stay", cause, name)
	}
	return nil
}

func (c *cluster) forget(ctx context.Context, name string) error {
	node, err := c.ownNode(ctx, name)
	if node != nil {
		err = client.IgnoreNotFound(c.CoreV1().Nodes().Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(node.UID))))
	}
	return errors.Join(err, c.revokeAll(ctx, name))
}
