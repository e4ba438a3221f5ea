package kubeproc

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"go.etcd.io/etcd/server/v3/embed"
)

const (
	// etcdArgument, as the only argument, makes a copy of this program an etcd in its working directory.
	etcdArgument = "--run-embedded-etcd"
	etcdSocket   = "etcd.sock"
	etcdData     = "etcd"
)

// executable is this program, set once RunChild has shown that a copy of it will act as etcd.
var executable string

// RunChild must be called first thing by main and TestMain. In a process that Start launched as etcd it serves until
// stopped and then exits; in any other it returns at once.
func RunChild() {
	if len(os.Args) != 2 || os.Args[1] != etcdArgument {
		executable, _ = os.Executable() // Start reports its absence
		return
	}
	if err := runEtcd(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runEtcd() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	// Checked here too, since the supervisor restarts etcd without Start.
	if err := checkDataKept(".", false); err != nil {
		return err
	}
	server, err := embed.StartEtcd(etcdConfig())
	if err != nil {
		return err
	}
	defer server.Close()
	select {
	case <-ctx.Done():
		return nil
	case err := <-server.Err():
		return err
	case <-server.Server.StopNotify():
		return fmt.Errorf("etcd stopped by itself: %w", os.ErrClosed)
	}
}

func etcdConfig() *embed.Config {
	config := embed.NewConfig()
	config.Dir = etcdData
	config.LogLevel = "warn"
	config.EnableGRPCGateway = false
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Host: etcdSocket}}
	config.ListenPeerUrls = nil
	// etcd insists on addresses to advertise, which a lone member never dials.
	config.AdvertiseClientUrls = []url.URL{{Scheme: "unix", Host: "client:0"}}
	config.AdvertisePeerUrls = []url.URL{{Scheme: "unix", Host: "peer:0"}}
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	// A lone member still waits out an election timeout before it serves.
	config.TickMs, config.ElectionMs = 50, 250
	return config
}
