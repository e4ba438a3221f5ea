package condition

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Finished is the outcome for a deleted object that Moorage has released, and that another finalizer may keep a while.
var Finished = Waiting("Deleting", "Moorage has finished with this object")

// Stated returns the Problem that Set wrote into a condition. It is nil for one that is true, or absent.
func Stated(c *metav1.Condition) *Problem {
	if c == nil || c.Status == metav1.ConditionTrue {
		return nil
	}
	return &Problem{Reason: c.Reason, Message: c.Message, Progress: c.Status == metav1.ConditionUnknown}
}

// SetTrue makes a condition true, with the reason and message of something that is worth knowing all the same.
func SetTrue(obj Object, conditionType string, note *Problem) {
	conditions := obj.GetConditions()
	meta.SetStatusCondition(&conditions, metav1.Condition{
		Type: conditionType, Status: metav1.ConditionTrue, Reason: note.Reason, Message: note.Message, ObservedGeneration: obj.GetGeneration(),
	})
	obj.SetConditions(conditions)
}
