package plane

import (
	"context"
	"errors"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// Nothing reports that an admission policy is in force. They are loaded in order, so one more goes in last, which
// refuses a ConfigMap of its own name: once it does, the others work too.
const (
	sentinelName    = "policies-loaded.moorage.dev"
	sentinelMessage = "this name is kept for Moorage to see that its policies are loaded"
)

func sentinelPolicy() []client.Object {
	apiVersion := admissionv1.SchemeGroupVersion.String()
	rule := admissionv1.NamedRuleWithOperations{ResourceNames: []string{sentinelName}}
	rule.Operations = []admissionv1.OperationType{admissionv1.Create}
	rule.Rule = admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}}
	return []client.Object{
		&admissionv1.ValidatingAdmissionPolicy{
			TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: "ValidatingAdmissionPolicy"},
			ObjectMeta: metav1.ObjectMeta{Name: sentinelName},
			Spec: admissionv1.ValidatingAdmissionPolicySpec{
				MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{rule}},
				Validations:      []admissionv1.Validation{{Expression: "false", Message: sentinelMessage}},
			},
		},
		&admissionv1.ValidatingAdmissionPolicyBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: "ValidatingAdmissionPolicyBinding"},
			ObjectMeta: metav1.ObjectMeta{Name: sentinelName},
			Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName:        sentinelName,
				ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			},
		},
	}
}

func checkPoliciesLoaded(ctx context.Context, c client.Client) error {
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: sentinelName}}
	switch err := c.Create(ctx, probe, client.DryRunAll); {
	case err == nil:
		return errors.New("the API server has not loaded the admission policies")
	case !strings.Contains(err.Error(), sentinelMessage):
		return err
	}
	return nil
}
