package controlplane

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/talos"
)

// adminGroup is bound to cluster-admin. Unlike that of system:masters, its power can be taken away.
const adminGroup = "kubeadm:cluster-admins"

type secretData = map[string][]byte

// identity is what is made once for a cluster, and what its data and workers depend on from then on.
type identity struct {
	ca                *pki.CA
	serviceAccountKey []byte
	trust             talos.TrustDomain
	bootstrapToken    string
}

func (r *Reconciler) identity(ctx context.Context, s *scope) (*identity, error) {
	hasData, err := kubeproc.HasData(r.directory(s.plane))
	if err != nil {
		return nil, err
	}
	id := &identity{}
	for _, part := range []struct {
		suffix   string
		generate func() (secretData, error)
		read     func(secretData) error
	}{
		{"-ca", newCASecret, id.readCA},
		{"-sa", newServiceAccountSecret, id.readServiceAccountKey},
		{v1alpha1.TalosSecretSuffix, NewTalosSecret, id.readTalos},
	} {
		name := s.cluster.Name + part.suffix
		err := r.writeSecret(ctx, s, name, func(data secretData) (_ secretData, err error) {
			if data == nil {
				if hasData || s.hasServed() {
					return nil, condition.Blocked("SecretLost",
						"Secret %s is missing, and a new one would lock the cluster's members out; restore it from a backup", name)
				}
				if data, err = part.generate(); err != nil {
					return nil, err
				}
			}
			if err := part.read(data); err != nil {
				return nil, condition.Blocked("SecretInvalid", "Secret %s: %v; restore it from a backup", name, err)
			}
			return data, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return id, nil
}

func newCASecret() (secretData, error) {
	ca, err := pki.NewCA("kubernetes", time.Now())
	if err != nil {
		return nil, err
	}
	return secretData{corev1.TLSCertKey: ca.Cert, corev1.TLSPrivateKeyKey: ca.Key}, nil
}

func (id *identity) readCA(data secretData) (err error) {
	id.ca, err = pki.ParseCA(pki.KeyPair{Cert: data[corev1.TLSCertKey], Key: data[corev1.TLSPrivateKeyKey]})
	return err
}

func newServiceAccountSecret() (secretData, error) {
	key, err := pki.NewKey()
	if err != nil {
		return nil, err
	}
	public, err := pki.PublicKey(key)
	return secretData{corev1.TLSCertKey: public, corev1.TLSPrivateKeyKey: key}, err
}

func (id *identity) readServiceAccountKey(data secretData) error {
	id.serviceAccountKey = data[corev1.TLSPrivateKeyKey]
	_, err := keyutil.ParsePrivateKeyPEM(id.serviceAccountKey)
	return err
}

// NewTalosSecret returns the data of a new CLUSTER-talos Secret.
func NewTalosSecret() (map[string][]byte, error) {
	random := func() []byte {
		raw := make([]byte, 32)
		_, _ = rand.Read(raw) // it never fails
		return base64.StdEncoding.AppendEncode(nil, raw)
	}
	cert, key, err := talos.NewAuthority(time.Now())
	return secretData{
		v1alpha1.TalosCACertKey:         cert,
		v1alpha1.TalosCAKeyKey:          key,
		v1alpha1.TalosTokenKey:          []byte(talos.NewToken()),
		v1alpha1.TalosBootstrapTokenKey: []byte(talos.NewToken()),
		v1alpha1.TalosClusterIDKey:      random(),
		v1alpha1.TalosClusterSecretKey:  random(),
	}, err
}

func (id *identity) readTalos(data secretData) error {
	id.bootstrapToken = string(data[v1alpha1.TalosBootstrapTokenKey])
	id.trust = talos.TrustDomain{
		CACert: data[v1alpha1.TalosCACertKey], CAKey: data[v1alpha1.TalosCAKeyKey], Token: string(data[v1alpha1.TalosTokenKey]),
	}
	if !bootstraputil.IsValidBootstrapToken(id.bootstrapToken) || id.trust.Token == "" {
		return errors.New("a token is missing or malformed")
	}
	_, err := pki.ParseCA(pki.KeyPair{Cert: id.trust.CACert, Key: id.trust.CAKey})
	return err
}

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
	return write("-admin-kubeconfig", map[string]user{
		"admin.conf": {public, admin}, "super-admin.conf": {public, superAdmin},
		"admin.svc": {local, admin}, "super-admin.svc": {local, superAdmin},
	})
}

// writeSecret gives next the Secret's data, nil if there is none, and saves what it returns. A Secret that bears the
// cluster's label and has no other controller is adopted, as one restored from a backup must be.
func (r *Reconciler) writeSecret(ctx context.Context, s *scope, name string, next func(secretData) (secretData, error)) error {
	old := &corev1.Secret{}
	err := r.live.Get(ctx, client.ObjectKey{Namespace: s.plane.Namespace, Name: name}, old)
	missing := apierrors.IsNotFound(err)
	if missing {
		old = &corev1.Secret{Type: clusterv1.ClusterSecretType, ObjectMeta: metav1.ObjectMeta{Namespace: s.plane.Namespace, Name: name}}
	} else if err != nil {
		return err
	}
	secret := old.DeepCopy()
	ours := missing || metav1.IsControlledBy(old, s.plane) || old.Labels[clusterv1.ClusterNameLabel] == s.cluster.Name
	if !ours || controllerutil.SetControllerReference(s.plane, secret, r.client.Scheme()) != nil {
		return condition.Blocked("SecretTaken", "Secret %s belongs to something else; rename the cluster, or if the Secret is its own, label it %s=%s",
			name, clusterv1.ClusterNameLabel, s.cluster.Name).Polled()
	}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, s.cluster.Name)
	if secret.Data, err = next(old.Data); err != nil {
		return condition.From(err).Polled() // a restored Secret has no owner yet, so no watch reports it
	}
	if missing {
		err = r.client.Create(ctx, secret)
	} else if !equality.Semantic.DeepEqual(old, secret) {
		err = r.client.Update(ctx, secret)
	}
	if err != nil {
		return fmt.Errorf("saving Secret %s: %w", name, err)
	}
	return nil
}
