package embedded

import (
	"context"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/restore"
	"moorage.dev/moorage/internal/scheme"
)

const (
	// comparisonTimeout keeps a Proxmox that hangs from holding up the API, through which its address is corrected.
	comparisonTimeout = 3 * time.Minute
	resumeInterval    = time.Second / 4
)

// startReadOnly starts the management API alone, and has it reserve what Proxmox has before anyone else uses it.
func startReadOnly(ctx context.Context, options Options, planeOptions plane.Options) (*Moorage, error) {
	planeOptions.ReadOnly = func(ctx context.Context, config *rest.Config) error {
		c, err := client.New(config, client.Options{Scheme: scheme.New()})
		if err != nil {
			return err
		}
		if err := restore.SetReadOnly(ctx, c, true); err != nil {
			return err
		}
		options.Progress("Comparing with Proxmox")
		comparing, cancel := context.WithTimeout(ctx, comparisonTimeout)
		defer cancel()
		if report, err := restore.Reserve(comparing, c); options.Restored != nil {
			options.Restored(report, err)
		}
		return ctx.Err()
	}
	running, err := plane.Start(ctx, planeOptions)
	if err != nil {
		return nil, err
	}
	return &Moorage{options: options, plane: running, readOnly: true}, nil
}

func (m *Moorage) awaitResume(ctx context.Context) {
	for m.options.State.ReadOnly() {
		select {
		case <-ctx.Done():
			return
		case <-m.plane.Done():
			return
		case <-time.After(resumeInterval):
		}
	}
}

// allowWrites completes a resume, which only changes the state directory so that it happens at one instant.
func allowWrites(ctx context.Context, config *rest.Config) error {
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return err
	}
	return restore.SetReadOnly(ctx, c, false)
}
