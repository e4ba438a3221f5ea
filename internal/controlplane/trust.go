package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/talos"
)

// addressIndex finds ProxmoxMachines by their IP addresses.
const addressIndex = "controlplane.moorage.dev/address"

// trustEntry is one cluster's part in Talos's certificate service.
type trustEntry struct {
	cluster types.NamespacedName
	domain  talos.TrustDomain
}

// clusterFinder returns the clusters that have a machine at an address.
type clusterFinder func(context.Context, netip.Addr) ([]types.NamespacedName, error)

func newTrustService(clustersAt clusterFinder) *sharedPort[trustEntry] {
	serve := func(ctx context.Context, listener net.Listener, entries func() []trustEntry) error {
		return talos.ServeTrust(ctx, listener, func(serverName string, caller netip.Addr) (*talos.TrustDomain, error) {
			return clustersAt.choose(ctx, entries(), serverName, caller)
		})
	}
	return &sharedPort[trustEntry]{name: "talos-trust", port: talos.TrustPort, serve: serve}
}

func (r *Reconciler) serveTrust(ctx context.Context, s *scope, id *identity, running *instance) error {
	entry, listen := trustEntry{cluster: running.cluster, domain: id.trust}, running.config.ListenAddress
	entry.domain.Names = []string{s.host(), running.config.AdvertiseAddress.String()}
	entry.domain.Issued = func(ctx context.Context, name string) {
		machine, _, _ := strings.Cut(name, ".")
		noteJoinStep(ctx, r.client, running.cluster, machine, v1alpha1.TalosCertificateIssued)
	}
	err := r.trust.add(ctx, client.ObjectKeyFromObject(s.plane), listen, entry)
	if errors.Is(err, syscall.EADDRINUSE) {
		return portInUse("TrustPortInUse", "get their Talos certificates", netip.AddrPortFrom(listen, r.trust.port))
	}
	return err
}

// choose picks the cluster by the name that the worker dialled, or, if it dialled an address, by the worker's own.
func (clustersAt clusterFinder) choose(ctx context.Context, entries []trustEntry, serverName string, caller netip.Addr) (*talos.TrustDomain, error) {
	other := func(entry trustEntry) bool { return !slices.Contains(entry.domain.Names, serverName) }
	if serverName == "" {
		clusters, err := clustersAt(ctx, caller)
		if err != nil {
			return nil, err
		}
		other = func(entry trustEntry) bool { return !slices.Contains(clusters, entry.cluster) }
	}
	found := slices.DeleteFunc(entries, other)
	if len(found) != 1 {
		return nil, fmt.Errorf("%d clusters match", len(found))
	}
	return &found[0].domain, nil
}

func (r *Reconciler) clustersAt(ctx context.Context, address netip.Addr) (clusters []types.NamespacedName, _ error) {
	var machines v1alpha1.ProxmoxMachineList
	err := r.client.List(ctx, &machines, client.MatchingFields{addressIndex: address.String()})
	for _, machine := range machines.Items {
		clusters = append(clusters, clusterOf(&machine))
	}
	return clusters, err
}

func indexAddresses(object client.Object) (addresses []string) {
	for _, given := range object.(*v1alpha1.ProxmoxMachine).Status.Addresses {
		if address, err := netip.ParseAddr(given.Address); err == nil {
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}
