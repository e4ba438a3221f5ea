package controlplane

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"moorage.dev/moorage/internal/pki"
)

// adminGroup is bound to cluster-admin. Unlike that of system:masters, its power can be taken away.
const adminGroup = "kubeadm:cluster-admins"

// writeKubeconfigs keeps Cluster API's kubeconfig and the tenant's current. Cluster API's, and the .svc ones that
// Cozystack gives to programs beside the control plane, use the address that works from this machine.
func (r *Reconciler) writeKubeconfigs(ctx context.Context, s *scope, running *instance) error {
	type user struct {
		server string
		leaf   pki.Leaf
	}
	var (
		config     = running.config
		public     = "https://" + net.JoinHostPort(cmp.Or(s.plane.Spec.Host, config.AdvertiseAddress.String()), strconv.Itoa(config.Port))
		local      = running.plane.RESTConfig().Host
		masters    = []string{"system:masters"}
		admin      = pki.Leaf{CommonName: "kubernetes-admin", Groups: []string{adminGroup}}
		superAdmin = pki.Leaf{CommonName: "kubernetes-super-admin", Groups: masters}
	)
	write := func(suffix string, users map[string]user) error {
		return r.writeSecret(ctx, s, s.cluster.Name+suffix, func(old secretData) (secretData, error) {
			data := secretData{}
			for key, user := range users {
				pair, err := config.CA.Renew(pki.ClientOf(old[key]), user.leaf, r.Clock.Now())
				if err != nil {
					return nil, err
				}
				kubeconfig := pki.Kubeconfig{Cluster: s.cluster.Name, User: user.leaf.CommonName, Server: user.server, CACert: config.CA.Cert, Client: pair}
				if data[key], err = kubeconfig.Marshal(); err != nil {
					return nil, err
				}
			}
			return data, nil
		})
	}
	if err := write("-kubeconfig", map[string]user{"value": {local, pki.Leaf{CommonName: "cluster-api", Groups: masters}}}); err != nil {
		return err
	}
	return write(pki.AdminKubeconfigSuffix, map[string]user{
		"admin.conf": {public, admin}, "super-admin.conf": {public, superAdmin},
		"admin.svc": {local, admin}, "super-admin.svc": {local, superAdmin},
	})
}
