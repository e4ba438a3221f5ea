package kubeproc

import (
	"fmt"
	"strings"
)

// Every path in these flags is relative to Dir, the programs' working directory. That keeps etcd's socket under the
// 108 bytes that a socket's path may have.

func (c *Config) apiServerFlags() []string {
	flags := []string{
		"--etcd-servers=unix://" + etcdSocket,
		"--bind-address=" + c.ListenAddress.String(),
		"--advertise-address=" + c.AdvertiseAddress.String(),
		fmt.Sprint("--secure-port=", c.Port),
		"--tls-cert-file=" + servingFile,
		"--tls-private-key-file=" + servingFile,
		"--client-ca-file=" + caCertFile,
		"--service-account-key-file=" + serviceAccountKeyFile,
		"--service-account-signing-key-file=" + serviceAccountKeyFile,
		"--service-account-issuer=https://kubernetes.default.svc." + c.DNSDomain,
		"--service-cluster-ip-range=" + c.ServiceCIDR.String(),
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
		"--profiling=false",
		// Without these two, one open watch holds a shutdown up for a minute.
		"--shutdown-watch-termination-grace-period=1s",
		"--shutdown-send-retry-after=true",
	}
	if c.AdvertiseAddress.IsLoopback() {
		flags = append(flags, "--endpoint-reconciler-type=none") // an Endpoints object may not hold such an address
	}
	if c.TunnelPort != 0 {
		flags = append(flags, tunnelFlags...)
	}
	return append(flags, c.APIServerFlags...)
}

func (c *Config) controllerManagerFlags() []string {
	return append([]string{
		"--kubeconfig=" + kubeconfigFile(controllerManager),
		"--controllers=" + strings.Join(c.Controllers, ","),
		"--secure-port=0",
		"--leader-elect=false",
		"--use-service-account-credentials=true",
		// Each controller first fetches a token, which at the default rate takes seconds.
		"--kube-api-qps=100",
		"--kube-api-burst=200",
		"--root-ca-file=" + caCertFile,
		"--cluster-signing-cert-file=" + caCertFile,
		"--cluster-signing-key-file=" + caKeyFile,
		"--service-account-private-key-file=" + serviceAccountKeyFile,
		"--service-cluster-ip-range=" + c.ServiceCIDR.String(),
		"--flex-volume-plugin-dir=run/flexvolume", // the default is created under /usr
	}, c.ControllerManagerFlags...)
}

func (c *Config) schedulerFlags() []string {
	return append([]string{
		"--kubeconfig=" + kubeconfigFile(scheduler),
		"--secure-port=0",
		"--leader-elect=false",
	}, c.SchedulerFlags...)
}
