package csi

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

var codesByReason = map[string]codes.Code{
	"NotGranted":                  codes.InvalidArgument,
	site.VMIDsExhaustedReason:     codes.ResourceExhausted,
	volume.QuotaExceededReason:    codes.ResourceExhausted,
	volume.NoStorageReason:        codes.ResourceExhausted,
	volume.AttachLimitReason:      codes.ResourceExhausted,
	volume.NoSourceReason:         codes.NotFound,
	volume.NoMachineReason:        codes.NotFound,
	volume.WaitingForDetachReason: codes.FailedPrecondition,
}

// asStatus gives an error its gRPC code. Whatever has none may pass, and so is Unavailable.
func asStatus(err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	code, ok := codesByReason[condition.From(err).Reason]
	if !ok {
		code = codes.Unavailable
	}
	return status.Error(code, err.Error())
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}
