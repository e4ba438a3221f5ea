package tenant

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/site"
)

// CheckRotatable says why Moorage cannot replace a tenant's token.
func CheckRotatable(ctx context.Context, c client.Reader, t *v1alpha1.ProxmoxTenant) error {
	if t.Spec.Existing != nil {
		return fmt.Errorf("its token in Secret %s is yours: %s", TokenSecret(t), site.ReplaceByHand)
	}
	if _, err := site.NewRegistry(c).Open(ctx, t.Spec.Site); err != nil {
		return err
	}
	if t.Status.TokenID == "" {
		return errors.New("it has no token yet; `moorage status` says why")
	}
	return nil
}

// AwaitRotation returns once the controller has revoked a tenant's old token, and meanwhile reports how far it is.
func AwaitRotation(ctx context.Context, c client.Reader, t *v1alpha1.ProxmoxTenant, timeout time.Duration, report func(string)) error {
	secret, state := TokenSecret(t), "Moorage has not begun; is its manager running?"
	err := poll.Until(ctx, timeout, func() (bool, error) {
		rotating, err := site.RotatingIn(ctx, c, secret)
		if err != nil || !rotating {
			return true, err
		}
		err = c.Get(ctx, client.ObjectKeyFromObject(t), t)
		if current := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.TokenCurrentCondition); current != nil && current.Status != metav1.ConditionTrue {
			state = current.Message
			report(state)
		}
		return false, err
	})
	if errors.Is(err, poll.ErrTimedOut) {
		return fmt.Errorf("tenant %s: %w, and Moorage keeps trying: %s", t.Name, err, state)
	}
	return err
}
