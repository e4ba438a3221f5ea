package hostjoin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// register returns once the new kubelet has been heard from. However it ends, the token is gone.
func (c *cluster) register(ctx context.Context, node string) (err error) {
	defer func() {
		err = errors.Join(err, os.RemoveAll(bootstrapKubeconfig), c.revokeToken(context.WithoutCancel(ctx), node))
	}()
	token, err := c.admit(ctx, node)
	if err != nil {
		return err
	}
	kubeconfig, err := c.bootstrapConfig(token)
	if err != nil {
		return err
	}
	if err := write(bootstrapKubeconfig, kubeconfig); err != nil {
		return err
	}
	for _, command := range [][]string{{"daemon-reload"}, {"enable", runtimeUnit, kubeletUnit}, {"stop", kubeletUnit}, {"restart", runtimeUnit}} {
		if err := systemctl(ctx, command...); err != nil {
			return err
		}
	}
	last, err := c.heartbeat(ctx, node)
	if err != nil {
		return err
	}
	if err := systemctl(ctx, "start", kubeletUnit); err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, time.Second/2, tokenLifetime, true, func(ctx context.Context) (bool, error) {
		now, err := c.heartbeat(ctx, node)
		return err == nil && now != "" && now != last, nil
	})
	if err != nil {
		return fmt.Errorf("the kubelet has not registered (%w); `journalctl -u %s` says why", err, kubeletUnit)
	}
	return nil
}

// heartbeat changes whenever the Node's kubelet renews its lease, and is empty before the first time.
func (c *cluster) heartbeat(ctx context.Context, node string) (string, error) {
	_, err := c.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
	if err != nil {
		return "", client.IgnoreNotFound(err)
	}
	lease, err := c.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
	if err != nil {
		return "", client.IgnoreNotFound(err)
	}
	return lease.ResourceVersion, nil
}

func (c *cluster) bootstrapConfig(token string) ([]byte, error) {
	const name = "bootstrap"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.server, TLSServerName: c.serverName, CertificateAuthority: authorityFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
