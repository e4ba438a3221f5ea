package site

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// ReplaceByHand is how to rotate a token that Moorage did not issue.
const ReplaceByHand = "make another token of the same user with the same rights, put it in the Secret, and then revoke the old one"

// EnsureRotation is RequestRotation, but goes on with one that is under way, unless the old token is to go now.
func EnsureRotation(ctx context.Context, c client.Client, secret string, now bool) error {
	if rotating, err := RotatingIn(ctx, c, secret); err != nil || rotating && !now {
		return err
	}
	return RequestRotation(ctx, c, secret, now)
}

// RotatingIn is Rotating for the Secret of that name.
func RotatingIn(ctx context.Context, c client.Reader, name string) (bool, error) {
	secret := &corev1.Secret{}
	err := c.Get(ctx, client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: name}, secret)
	return Rotating(secret), err
}
