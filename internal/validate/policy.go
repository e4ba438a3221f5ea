package validate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	rulematch "k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"

	"moorage.dev/moorage/internal/manifests"
)

// policy is one of Moorage's ValidatingAdmissionPolicies with its binding. They use no parameters and no selectors.
type policy struct {
	name      string
	rules     []admissionv1.NamedRuleWithOperations
	denies    bool
	validator func() (validating.Validator, error)
}

func loadPolicies() []policy {
	objects := manifests.Policies()
	var policies []policy
	for _, definition := range ofKind[admissionv1.ValidatingAdmissionPolicy](objects, "ValidatingAdmissionPolicy") {
		for _, binding := range ofKind[admissionv1.ValidatingAdmissionPolicyBinding](objects, "ValidatingAdmissionPolicyBinding") {
			if binding.Spec.PolicyName == definition.Name {
				policies = append(policies, policy{
					name:      definition.Name,
					rules:     definition.Spec.MatchConstraints.ResourceRules,
					denies:    slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny),
					validator: sync.OnceValues(func() (validating.Validator, error) { return compilePolicy(definition) }),
				})
			}
		}
	}
	return policies
}

func ofKind[T any](objects []*unstructured.Unstructured, kind string) []*T {
	var found []*T
	for _, object := range objects {
		if object.GetKind() == kind {
			typed := new(T)
			utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
			found = append(found, typed)
		}
	}
	return found
}

func compilePolicy(definition *admissionv1.ValidatingAdmissionPolicy) (validating.Validator, error) {
	compiler, err := cel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		return nil, err
	}
	spec, declarations := definition.Spec, cel.OptionalVariableDeclarations{}
	for _, v := range spec.Variables {
		compiler.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression}, declarations, environment.StoredExpressions)
	}
	var conditions, checks []cel.ExpressionAccessor
	for _, c := range spec.MatchConditions {
		conditions = append(conditions, &matchconditions.MatchCondition{Name: c.Name, Expression: c.Expression})
	}
	messages := make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		checks = append(checks, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	evaluator := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		return compiler.CompileCondition(expressions, declarations, environment.StoredExpressions)
	}
	matcher := matchconditions.NewMatcher(evaluator(conditions), spec.FailurePolicy, "policy", "validate", definition.Name)
	return validating.NewValidator(evaluator(checks), matcher, evaluator(nil), evaluator(messages), spec.FailurePolicy, nil), nil
}

// admit adds to result what the policies say about creating object.
func admit(ctx context.Context, policies []policy, resource schema.GroupVersionResource, object *unstructured.Unstructured, result *Result) error {
	kind := object.GroupVersionKind()
	request := &admission.VersionedAttributes{
		VersionedKind:   kind,
		VersionedObject: object,
		Attributes: admission.NewAttributesRecord(object, nil, kind, object.GetNamespace(), object.GetName(), resource, "",
			admission.Create, &metav1.CreateOptions{}, false, &user.DefaultInfo{}),
	}
	matches := func(rule admissionv1.NamedRuleWithOperations) bool {
		return (&rulematch.Matcher{Rule: rule.RuleWithOperations, Attr: request}).Matches()
	}
	for _, p := range policies {
		if !slices.ContainsFunc(p.rules, matches) {
			continue
		}
		validator, err := p.validator()
		if err != nil {
			return fmt.Errorf("the embedded policy %s: %w", p.name, err)
		}
		for _, decision := range validator.Validate(ctx, resource, request, nil, nil, celconfig.RuntimeCELCostBudget, nil).Decisions {
			switch {
			case decision.Action != validating.ActionDeny:
			case p.denies:
				result.Errors = append(result.Errors, Problem{Reason: decision.Message})
			default:
				result.Warnings = append(result.Warnings, decision.Message)
			}
		}
	}
	return nil
}
