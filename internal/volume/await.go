package volume

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/poll"
)

// AwaitRemoval returns once a deleted entry is gone. After the timeout it says what holds it.
func AwaitRemoval(ctx context.Context, c client.Reader, e Entry, timeout time.Duration) error {
	err := poll.Until(ctx, timeout, func() (bool, error) {
		err := c.Get(ctx, client.ObjectKeyFromObject(e), e)
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
	if problem := condition.Of(e); errors.Is(err, poll.ErrTimedOut) && problem != nil {
		return fmt.Errorf("%s is still being deleted (%w): %s", e.GetName(), err, problem.Message)
	}
	return err
}
