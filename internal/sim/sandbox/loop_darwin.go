package sandbox

import "errors"

// Loop exists only on Linux.
type Loop struct{}

// NewLoop fails.
func NewLoop(string) (*Loop, error) { return nil, errors.ErrUnsupported }

// Link fails.
func (*Loop) Link(string) error { return errors.ErrUnsupported }

// Resize fails.
func (*Loop) Resize() error { return errors.ErrUnsupported }

// Close fails.
func (*Loop) Close() error { return errors.ErrUnsupported }
