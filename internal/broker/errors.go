package broker

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

// maxMessageBytes is what a VolumeAttachment's error may hold.
const maxMessageBytes = 1000

// A waitError ends a task until another object changes.
type waitError struct {
	on     task
	reason string
}

func (e *waitError) Error() string { return e.reason }

func waitFor(object task, format string, args ...any) error {
	return &waitError{on: object, reason: fmt.Sprintf(format, args...)}
}

// worthTelling leaves out the errors that only mean that the broker was behind, or is stopping.
func worthTelling(ctx context.Context, err error) bool {
	return err != nil && !apierrors.IsConflict(err) && !errors.Is(ctx.Err(), context.Canceled)
}

// warn tells the user about a failure, and returns it.
func (s *session) warn(ctx context.Context, obj client.Object, reason string, err error) error {
	if worthTelling(ctx, err) {
		s.events.Event(obj, corev1.EventTypeWarning, reason, message(err))
	}
	return err
}

// message is an error in the words that users see.
func message(err error) string {
	return condition.Shorten(status.Convert(err).Message(), maxMessageBytes)
}

// unlessUnknown drops the error for a handle that the cluster does not have, and so has nothing to give up.
func unlessUnknown(err error) error {
	if code := status.Code(err); code == codes.NotFound || code == codes.InvalidArgument {
		return nil
	}
	return err
}

// ignoreConflict is for a write to an object whose newer state is on its way through a watch.
func ignoreConflict(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
