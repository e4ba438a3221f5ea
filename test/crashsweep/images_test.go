package crashsweep

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/test/lab"
)

var (
	createImage = Operation{
		Kinds: []Kind{Images},
		Begin: func(r *Run) { r.Create(r.Image(Storage)) },
		Done:  func(r *Run) error { return r.Ready(r.Image(Storage)) },
		Check: func(r *Run) {
			holds("guest 9901", "volume fast:base-9901-disk-0")(r)
			assert.True(r.T, r.Sim.Snapshot().Guests[templateVMID].Template)
		},
	}
	deleteImage = Operation{
		Prepare: func(r *Run) {
			r.Complete(createImage)
			cloneByHand(r, templateVMID, 9950, lab.TemplatePool)
		},
		Kinds:     []Kind{Images},
		Begin:     func(r *Run) { r.Delete(r.Image(Storage)) },
		Done:      func(r *Run) error { return r.Gone(r.Image(Storage)) },
		WhileDown: func(r *Run) { takeIfFree(r, templateVMID, lab.TemplatePool) },
		Check:     holds(),
	}
)

func TestImageCreation(t *testing.T) { Sweep(t, createImage) }
func TestImageDeletion(t *testing.T) { Sweep(t, deleteImage) }
func TestHalfMadeImage(t *testing.T) { SweepUndo(t, createImage, deleteImage) }
