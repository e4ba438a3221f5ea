package status

import (
	"testing"

	"moorage.dev/moorage/internal/progress"
)

func TestInstancesAndKeptDisks(t *testing.T) {
	golden(t, "instances.txt", Build(snapshotOf(t, "instances")).Text(progress.Palette{}))
}
