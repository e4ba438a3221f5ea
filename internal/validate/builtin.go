package validate

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

// checkBuiltIn checks fields, types and metadata. The other rules of built-in kinds are private to the API server.
func checkBuiltIn(scheme *runtime.Scheme, object *unstructured.Unstructured, namespace string) ([]Problem, error) {
	typed, err := scheme.New(object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	data, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	unknown, err := strictjson.UnmarshalStrict(data, typed)
	if err != nil {
		return []Problem{wrongType("", err)}, nil
	}
	var problems []Problem
	for _, err := range unknown {
		if fieldErr, ok := errors.AsType[strictjson.FieldError](err); ok {
			problems = append(problems, unknownField(fieldErr.FieldPath()))
		}
	}

	// Without discovery, the scope of most kinds can only be taken from the object.
	namespaced, checkName := object.GetNamespace() != "", func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	var errs field.ErrorList
	switch typed := typed.(type) {
	case *corev1.Namespace:
		namespaced, checkName = false, apivalidation.ValidateNamespaceName
	case *corev1.Secret:
		namespaced, checkName = true, apivalidation.NameIsDNSSubdomain
		errs = append(checkKeys("data", typed.Data), checkKeys("stringData", typed.StringData)...)
	case *corev1.ConfigMap:
		namespaced, checkName = true, apivalidation.NameIsDNSSubdomain
		errs = append(checkKeys("data", typed.Data), checkKeys("binaryData", typed.BinaryData)...)
	}
	problems = append(problems, place(object, namespaced, namespace)...)
	errs = append(errs, apivalidation.ValidateObjectMetaAccessor(object, namespaced, checkName, field.NewPath("metadata"))...)
	return append(problems, problemsOf(errs)...), nil
}

func checkKeys[V any](name string, data map[string]V) field.ErrorList {
	var errs field.ErrorList
	for _, key := range slices.Sorted(maps.Keys(data)) {
		for _, reason := range validation.IsConfigMapKey(key) {
			errs = append(errs, field.Invalid(field.NewPath(name).Key(key), key, reason))
		}
	}
	return errs
}

// wrongType words a decoder's error without Go's type names, and without the value, which may be a secret.
func wrongType(parent string, err error) Problem {
	if errors.As(err, new(base64.CorruptInputError)) {
		return Problem{"data", "a value is not base64; in a Secret, plain text goes under stringData"}
	}
	typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return Problem{parent, err.Error()}
	}
	got, _, _ := strings.Cut(typeErr.Value, " ")
	reason := fmt.Sprintf("a value of type %s does not belong here", got)
	if typeErr.Type.Kind() == reflect.String && (got == "number" || got == "bool") {
		reason = fmt.Sprintf("must be text, not a %s; put the value in quotes", got)
	}
	return Problem{strings.Trim(parent+"."+typeErr.Field, "."), reason}
}
