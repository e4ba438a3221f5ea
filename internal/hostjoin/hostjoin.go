// Package hostjoin makes the Proxmox host that it runs on a worker of a Kubernetes cluster, and undoes that.
//
// The worker has a containerd and a kubelet of its own, under names that nothing else on a host uses. It installs no
// package, loads no kernel module and changes no file that was there, so that leaving can be complete.
package hostjoin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const (
	configDir   = "/etc/moorage-node"
	dataDir     = "/var/lib/moorage-node"
	runDir      = "/run/moorage-node"
	kubeletDir  = "/var/lib/kubelet" // CSI drivers expect this very path.
	unitDir     = "/etc/systemd/system"
	kubeletUnit = "moorage-kubelet.service"
	runtimeUnit = "moorage-containerd.service"
	podsSlice   = "kubepods.slice" // A kubelet keeps all pods' cgroups in it.

	recordFile          = configDir + "/joined.json"
	kubeletConfigFile   = configDir + "/kubelet.yaml"
	runtimeConfigFile   = configDir + "/containerd.toml"
	authorityFile       = configDir + "/ca.crt"
	bootstrapKubeconfig = runDir + "/bootstrap.kubeconfig"
	runtimeSocket       = runDir + "/containerd.sock"
	kubeletKubeconfig   = kubeletDir + "/kubeconfig"
	kubeletProgram      = dataDir + "/kubelet"
)

// Step is one change. Any step may be taken again.
type Step struct {
	// Summary says what it does, in the imperative.
	Summary string
	// Detail, if set, is the text of a file that it writes. It holds no secret.
	Detail string
	Take   func(context.Context) error
}

func checkHost() error {
	if os.Geteuid() != 0 {
		return errors.New("this command changes the host that it runs on; run it as root on the Proxmox host")
	}
	if !exists("/run/systemd/system") {
		return errors.New("systemd is not running here; run this command on the Proxmox host itself")
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func systemctl(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, "systemctl", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("systemctl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
