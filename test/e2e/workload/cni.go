package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"
)

const cniConfig = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0",
		"isDefaultGateway": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": %q}}]}`

type node struct {
	Metadata struct{ Name string }
	Spec     struct{ PodCIDR string }
	Status   struct {
		Addresses []struct{ Type, Address string }
	}
}

// runCNI gives this node's pods a bridge, a way to the node's network, and routes to the other nodes' pods.
func runCNI(ctx context.Context) error {
	api, err := newAPIClient()
	if err != nil {
		return err
	}
	done := map[string]bool{}
	for ; ; time.Sleep(time.Second) {
		nodes, err := list[node](ctx, api, "/api/v1/nodes")
		if err != nil {
			log.Print(err)
		}
		for _, n := range nodes {
			if n.Spec.PodCIDR == "" || len(n.Status.Addresses) == 0 || done[n.Metadata.Name] {
				continue
			}
			if err := connect(ctx, n); err != nil {
				return err
			}
			done[n.Metadata.Name] = true
		}
	}
}

func connect(ctx context.Context, n node) error {
	if n.Metadata.Name == os.Getenv("NODE_NAME") {
		rules := fmt.Sprintf(`add table ip cni; add chain ip cni out { type nat hook postrouting priority 110; }; `+
			`add rule ip cni out ip saddr %s oifname != "cni0" masquerade`, n.Spec.PodCIDR)
		if err := command(ctx, "nft", rules); err != nil {
			return err
		}
		return os.WriteFile("/etc/cni/net.d/10-pods.conflist", fmt.Appendf(nil, cniConfig, n.Spec.PodCIDR), 0o644)
	}
	for _, address := range n.Status.Addresses {
		if address.Type == "InternalIP" {
			return command(ctx, "busybox", "ip", "route", "replace", n.Spec.PodCIDR, "via", address.Address)
		}
	}
	return fmt.Errorf("node %s has no internal address", n.Metadata.Name)
}
