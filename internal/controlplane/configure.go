package controlplane

import (
	"context"
	"net/netip"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
)

// configure turns the spec into what kubeproc runs.
func (r *Reconciler) configure(ctx context.Context, s *scope, id *identity) (config kubeproc.Config, err error) {
	network := s.cluster.Spec.ClusterNetwork
	config = kubeproc.Config{
		Dir:               r.directory(s.plane),
		Port:              int(s.plane.Spec.Port),
		TunnelPort:        int(s.plane.Spec.TunnelPort),
		SANs:              []string{s.host()},
		DNSDomain:         network.ServiceDomain,
		CA:                id.ca,
		ServiceAccountKey: id.serviceAccountKey,
		RequireData:       s.hasServed(),
		// Moorage alone approves kubelets' certificates.
		Controllers:   []string{"*", "-certificatesigningrequest-approving-controller"},
		Scheduler:     true,
		Clock:         r.Clock,
		DieWithParent: r.DieWithParent,
	}
	if host := s.plane.Spec.Host; host != "" {
		config.SANs = append(config.SANs, host)
	}
	var refused error
	config.APIServerFlags, refused = apiServerFlags(s.plane.Spec.APIServer)
	condition.Set(s.plane, v1alpha1.FlagsAcceptedCondition, refused)
	if text := s.plane.Spec.APIServer.Authentication; text != "" {
		if config.Authentication, err = ConfineAuthentication(text); err != nil {
			return config, condition.Blocked("InvalidAuthentication", "spec.apiServer.authentication: %v", err)
		}
		config.APIServerFlags = append(config.APIServerFlags, kubeproc.AuthenticationFlag(config.Authentication))
	}

	if config.Confine, err = r.confinement(s); err != nil {
		return config, err
	}
	if config.AdvertiseAddress, config.ListenAddress, err = addresses(ctx, s.plane.Spec.Address); err != nil {
		return config, err
	}
	if config.ServiceCIDR, err = oneRange("services", network.Services); err != nil {
		return config, err
	}
	pods, err := oneRange("pods", network.Pods)
	if err != nil {
		return config, err
	}
	if pods.IsValid() {
		config.ControllerManagerFlags = []string{"--allocate-node-cidrs=true", "--cluster-cidr=" + pods.String()}
	}
	config.Binaries, err = r.binaries(ctx, s)
	return config, err
}

// oneRange returns the zero prefix if the Cluster gives none.
func oneRange(field string, ranges clusterv1.NetworkRanges) (netip.Prefix, error) {
	if len(ranges.CIDRBlocks) == 0 {
		return netip.Prefix{}, nil
	}
	prefix, err := netip.ParsePrefix(ranges.CIDRBlocks[0])
	if err != nil || len(ranges.CIDRBlocks) > 1 {
		return prefix, condition.Blocked("InvalidNetwork", "the Cluster's spec.clusterNetwork.%s is %q; give exactly one CIDR", field, ranges.CIDRBlocks)
	}
	return prefix.Masked(), nil
}
