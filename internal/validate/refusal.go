package validate

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Refusal returns the problems for which a real API server called an object invalid, or nil for any other error.
func Refusal(err error) (problems []Problem) {
	if apierrors.IsInvalid(err) {
		for _, cause := range Details(err).Causes {
			problems = append(problems, newProblem(cause.Field, cause.Message))
		}
	}
	return problems
}

// NamespaceMissing reports whether an API server refused an object because its namespace does not exist.
func NamespaceMissing(err error) bool {
	return apierrors.IsNotFound(err) && Details(err).Kind == "namespaces"
}

// Details returns what an API server's error is about, which is nothing for any other error.
func Details(err error) metav1.StatusDetails {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.ErrStatus.Details != nil {
		return *refusal.ErrStatus.Details
	}
	return metav1.StatusDetails{}
}
