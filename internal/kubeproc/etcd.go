package kubeproc

import (
	"context"
	"fmt"
	"net/url"
	"os"

	"go.etcd.io/etcd/server/v3/embed"
)

const (
	// etcdArgument, as the only argument, makes a copy of this program an etcd in its working directory.
	etcdArgument = "--run-embedded-etcd"
	etcdSockets  = "sockets/etcd"
	etcdSocket   = etcdSockets + "/socket"
	etcdData     = "etcd"
)

func runEtcd(ctx context.Context) error {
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
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Path: etcdSocket}}
	config.ListenPeerUrls = nil
	// etcd insists on addresses to advertise, which a lone member never dials.
	config.AdvertiseClientUrls = []url.URL{{Scheme: "unix", Host: "client:0"}}
	config.AdvertisePeerUrls = []url.URL{{Scheme: "unix", Host: "peer:0"}}
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	// A lone member still waits out an election timeout before it serves.
	config.TickMs, config.ElectionMs = 50, 250
	return config
}
