package site

import (
	"context"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// NoTokenReason says that a token's Secret is missing or malformed.
const NoTokenReason = "NoToken"

// ReadToken reads a token from a Secret in Moorage's namespace.
func ReadToken(ctx context.Context, reader client.Reader, name string) (proxmox.Token, error) {
	_, token, err := readSecret(ctx, reader, name)
	return token, err
}

func readSecret(ctx context.Context, reader client.Reader, name string) (*corev1.Secret, proxmox.Token, error) {
	key := client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: name}
	secret := &corev1.Secret{}
	err := reader.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		return nil, proxmox.Token{}, condition.Blocked(NoTokenReason, "Secret %s does not exist; create it with the keys %s and %s, or run `moorage setup`",
			key, v1alpha1.TokenIDKey, v1alpha1.TokenSecretKey).Polled()
	}
	if err != nil {
		return nil, proxmox.Token{}, err
	}
	token, err := proxmox.NewToken(string(secret.Data[v1alpha1.TokenIDKey]), string(secret.Data[v1alpha1.TokenSecretKey]))
	if err != nil {
		return nil, proxmox.Token{}, condition.Blocked(NoTokenReason, "Secret %s: %v; correct its keys %s and %s", key, err, v1alpha1.TokenIDKey, v1alpha1.TokenSecretKey).Polled()
	}
	return secret, token, nil
}

// CurrentToken is ReadToken that also moves this process's work under way from the Secret's earlier tokens to this one.
func (s *Site) CurrentToken(ctx context.Context, reader client.Reader, name string) (proxmox.Token, error) {
	secret, token, err := readSecret(ctx, reader, name)
	if err == nil {
		s.note(secret, token)
	}
	return token, err
}

func (s *Site) note(secret *corev1.Secret, token proxmox.Token) {
	version, _ := strconv.ParseUint(secret.ResourceVersion, 10, 64) // If it is no number, the last read stands.
	s.keyring.Note(secret.Name, version, token)
}

// WriteToken stores a token in a Secret in Moorage's namespace.
func WriteToken(ctx context.Context, c client.Client, name string, token proxmox.Token) error {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	secret.Namespace, secret.Name = v1alpha1.SystemNamespace, name
	putToken(secret, token)
	err := c.Create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		return c.Update(ctx, secret)
	}
	return err
}

func putToken(secret *corev1.Secret, token proxmox.Token) {
	secret.Data[v1alpha1.TokenIDKey], secret.Data[v1alpha1.TokenSecretKey] = []byte(token.ID()), []byte(token.Secret())
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, issuedAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
}

// issuedAt falls back on the Secret's age for a token that someone else stored.
func issuedAt(secret *corev1.Secret) time.Time {
	if at, err := time.Parse(time.RFC3339, secret.Annotations[issuedAnnotation]); err == nil {
		return at
	}
	return secret.CreationTimestamp.Time
}
