package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/pki"
)

var authorityKey = client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: "gateway-ca"}

// authority is what gateways know the management plane by. Their secrets are derived from its key, so none is stored.
type authority struct{ *pki.CA }

// authority makes one if there is none, which replaces any gateways that trust an earlier one.
func (r *Reconciler) authority(ctx context.Context) (authority, error) {
	secret := &corev1.Secret{}
	err := r.Client.Get(ctx, authorityKey, secret)
	if apierrors.IsNotFound(err) {
		err = r.createAuthority(ctx, secret)
	}
	if err != nil {
		return authority{}, err
	}
	ca, err := pki.ParseCA(pki.KeyPair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]})
	if err != nil {
		return authority{}, condition.Blocked("SecretInvalid", "Secret %s is damaged (%v); the operator must restore it, or delete it to replace all gateways", authorityKey, err).Polled()
	}
	return authority{ca}, nil
}

func (r *Reconciler) createAuthority(ctx context.Context, secret *corev1.Secret) error {
	ca, err := pki.NewCA("moorage-gateways", time.Now())
	if err != nil {
		return err
	}
	*secret = corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: authorityKey.Namespace, Name: authorityKey.Name, Labels: map[string]string{
			"clusterctl.cluster.x-k8s.io": "", "clusterctl.cluster.x-k8s.io/move": "",
		}},
		Type: corev1.SecretTypeTLS, Data: map[string][]byte{corev1.TLSCertKey: ca.Cert, corev1.TLSPrivateKeyKey: ca.Key},
	}
	if err := r.Client.Create(ctx, secret); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return r.APIReader.Get(ctx, authorityKey, secret)
}

func (a authority) derive(purpose string, object client.ObjectKey) []byte {
	mac := hmac.New(sha256.New, a.Key)
	mac.Write([]byte(purpose + " " + object.String()))
	return mac.Sum(nil)
}

// token is good for as long as the gateway's machine exists. No name is given to a second one.
func (a authority) token(gateway client.ObjectKey) string {
	return hex.EncodeToString(a.derive("token", gateway))
}

func (a authority) peerKey(vpc client.ObjectKey) []byte { return a.derive("peers", vpc) }
