package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/testkit"
)

// AwaitReady waits until each object is Ready.
func (l *Lab) AwaitReady(objects ...condition.Object) {
	l.T.Helper()
	for _, object := range objects {
		testkit.Eventually(l.T, func() error { return l.Ready(object) })
	}
}

// AwaitGone waits until an object no longer exists.
func (l *Lab) AwaitGone(object client.Object) {
	l.T.Helper()
	testkit.Eventually(l.T, func() error { return l.Gone(object) })
}

// AwaitCondition reads an object until it has a condition of this type that is as wanted.
func (l *Lab) AwaitCondition(object condition.Object, conditionType string, wanted func(*metav1.Condition) bool) {
	l.T.Helper()
	testkit.Eventually(l.T, func() error {
		if err := l.Read(object); err != nil {
			return err
		}
		if c := meta.FindStatusCondition(object.GetConditions(), conditionType); c == nil || !wanted(c) {
			return fmt.Errorf("%s of %T %s is not as wanted: %+v", conditionType, object, object.GetName(), object.GetConditions())
		}
		return nil
	})
}

// Shows waits for an object's Ready condition to have a reason and all these words, and no token's secret.
func (l *Lab) Shows(object condition.Object, reason string, words ...string) {
	l.T.Helper()
	testkit.Eventually(l.T, func() error {
		err := l.Ready(object)
		if problem := condition.Of(object); problem == nil || problem.Reason != reason || !HasAll(problem.Message, words) {
			return fmt.Errorf("want %s with %q, and have: %w", reason, words, err)
		}
		return nil
	})
	for _, id := range []string{OperatorToken, InventoryToken, l.TenantToken()} {
		if token, err := site.ReadToken(l.T.Context(), l.Env.Client, l.SecretOf(id)); err == nil {
			assert.NotContains(l.T, condition.Of(object).Message, token.Secret())
		}
	}
}

// HasAll reports whether text holds every one of the words.
func HasAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) })
}
