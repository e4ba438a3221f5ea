package kubeproc

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"path/filepath"
	"strconv"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/pki"
)

// Config describes one control plane.
type Config struct {
	// Dir holds its data, certificates and logs, and nothing else.
	Dir      string
	Binaries kubebin.Binaries

	// ListenAddress is where the API server listens. The default is 127.0.0.1.
	ListenAddress netip.Addr
	// AdvertiseAddress is where the cluster's members reach it. The default is ListenAddress.
	AdvertiseAddress netip.Addr
	// Port is required; see FreePort.
	Port int
	// TunnelPort, if set, is where the workers' agents dial the tunnel. The API server then reaches kubelets, pods,
	// webhooks and aggregated APIs through them, and in no other way.
	TunnelPort int
	// SANs are names and addresses for the serving certificate, besides those above and the kubernetes Service's.
	SANs []string
	// ServiceCIDR defaults to 10.96.0.0/16, and DNSDomain to cluster.local.
	ServiceCIDR netip.Prefix
	DNSDomain   string

	// CA and ServiceAccountKey (see pki.NewKey) are the cluster's identity, which the caller keeps.
	CA                *pki.CA
	ServiceAccountKey []byte
	// RequireData says that this control plane has run before, so that an empty Dir means ErrDataLost.
	RequireData bool

	// Controllers is the controller manager's --controllers list, such as "*" or "namespace-controller". With
	// none, no controller manager runs.
	Controllers []string
	// Scheduler says whether a scheduler runs.
	Scheduler bool
	// These flags follow the built-in ones. They are not checked: the caller vouches for them.
	APIServerFlags, ControllerManagerFlags, SchedulerFlags []string
	// Authentication is the content of the file that AuthenticationFlag names, if APIServerFlags has that.
	Authentication string

	// BeforeControllers, if set, runs once the API server is ready and before the controller manager starts. Install
	// CRDs here: the garbage collector looks for later ones only every 30 seconds.
	BeforeControllers func(context.Context, *rest.Config) error
	// Kubeconfig, if set, is a path at which an administrator's self-contained kubeconfig is kept and renewed.
	Kubeconfig string
	// Confine runs each program without privilege, seeing only its own part of Dir. See CanConfine.
	Confine bool
	// Clock is what certificates are issued and renewed by. The default is the real one.
	Clock clock.WithTicker
	// DieWithParent kills the programs when this process dies. Tests set it.
	DieWithParent bool
}

// FreePort returns a TCP port that nothing listens on at address just now.
func FreePort(ctx context.Context, address netip.Addr) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, 0).String())
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// complete checks the configuration and fills in its defaults.
func (c *Config) complete() (err error) {
	if c.Dir == "" || c.CA == nil || len(c.ServiceAccountKey) == 0 || c.Binaries.APIServer == "" || c.Port < 1 || c.Port > 65535 {
		return errors.New("a control plane needs a directory, binaries, a port, a CA and a service-account key")
	}
	if c.Clock == nil {
		c.Clock = clock.RealClock{}
	}
	if !c.ListenAddress.IsValid() {
		c.ListenAddress = localhost
	}
	if !c.AdvertiseAddress.IsValid() {
		c.AdvertiseAddress = c.dialAddress()
	}
	if !c.ServiceCIDR.IsValid() {
		c.ServiceCIDR = netip.MustParsePrefix("10.96.0.0/16")
	}
	if c.DNSDomain == "" {
		c.DNSDomain = "cluster.local"
	}
	c.Dir, err = filepath.Abs(c.Dir)
	return err
}

var localhost = netip.MustParseAddr("127.0.0.1")

// dialAddress is where this machine reaches the API server.
func (c *Config) dialAddress() netip.Addr {
	if c.ListenAddress.IsUnspecified() {
		return localhost
	}
	return c.ListenAddress
}

func (c *Config) server() string {
	return "https://" + net.JoinHostPort(c.dialAddress().String(), strconv.Itoa(c.Port))
}

func (c *Config) path(name string) string { return filepath.Join(c.Dir, name) }
