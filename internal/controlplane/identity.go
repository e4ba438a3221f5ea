package controlplane

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/talos"
)

// identity is what is made once for a cluster, and what its data and workers depend on from then on.
type identity struct {
	ca                *pki.CA
	serviceAccountKey []byte
	trust             talos.TrustDomain
	bootstrapToken    pki.BootstrapToken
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

func (id *identity) readTalos(data secretData) (err error) {
	token := string(data[v1alpha1.TalosBootstrapTokenKey])
	if !bootstraputil.IsValidBootstrapToken(token) || len(data[v1alpha1.TalosTokenKey]) == 0 {
		return errors.New("a token is missing or malformed")
	}
	id.bootstrapToken = pki.BootstrapToken(token)
	id.trust, err = readTrustDomain(data)
	return err
}

func readTrustDomain(data secretData) (talos.TrustDomain, error) {
	domain := talos.TrustDomain{CACert: data[v1alpha1.TalosCACertKey], CAKey: data[v1alpha1.TalosCAKeyKey], Token: string(data[v1alpha1.TalosTokenKey])}
	_, err := pki.ParseCA(pki.KeyPair{Cert: domain.CACert, Key: domain.CAKey})
	return domain, err
}
