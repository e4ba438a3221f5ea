package bootstrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"moorage.dev/moorage/internal/document"
)

// Read reads the one ManagementCluster in the files, and gives it its defaults. namespace is for one that names none.
func Read(paths []string, stdin io.Reader, namespace string) (*Cluster, error) {
	documents, err := document.Read(paths, stdin)
	if err != nil {
		return nil, err
	}
	r := &reader{Document: documents[0]}
	switch {
	case r.Object.GetAPIVersion() != apiVersion || r.Object.GetKind() != kind:
		return nil, fmt.Errorf("%s: bootstrap takes apiVersion %s and kind %s; other objects are for `moorage apply`", r.Describe("kind"), apiVersion, kind)
	case len(documents) > 1:
		return nil, fmt.Errorf("%s: bootstrap takes one object, and this is a second", documents[1].Describe(""))
	}
	c := r.decode()
	if r.errs == nil {
		r.checkMetadata(&c.Metadata, namespace)
		c.Spec.setDefaults()
		r.checkCluster(&c.Spec)
		r.checkMachines(c.Spec.Machines)
		r.checkVolumes(c.Spec.Volumes)
		r.checkCharts(&c.Spec)
	}
	return c, errors.Join(r.errs...)
}

// reader collects all that is wrong with a document.
type reader struct {
	document.Document
	errs []error
}

func (r *reader) require(holds bool, field, format string, args ...any) bool {
	if !holds {
		r.errs = append(r.errs, fmt.Errorf("%s: %s: %s", r.Describe(field), field, fmt.Sprintf(format, args...)))
	}
	return holds
}

func (r *reader) decode() *Cluster {
	c := &Cluster{}
	text, err := json.Marshal(r.Object.Object)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(text, c)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		r.require(false, mismatch.Field, "must be %s, not this %s", describeType(mismatch.Type), mismatch.Value)
	} else if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s: %w", r.Describe(""), err))
	}
	for _, err := range unknown {
		var field strictjson.FieldError
		if errors.As(err, &field) {
			r.require(false, field.FieldPath(), "unknown field; %s", suggest(field.FieldPath()))
		}
	}
	return c
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "a mapping"
	}
	return "a whole number"
}

// suggest names the field that an unknown one may have been meant for, or else all that may stand there.
func suggest(path string) string {
	steps, t := strings.Split(path, "."), reflect.TypeFor[Cluster]()
	for _, step := range steps[:len(steps)-1] {
		if t.Kind() == reflect.Map {
			t = t.Elem()
		} else if next := fieldsOf(t)[step]; next != nil {
			t = next
		}
	}
	names := slices.Collect(maps.Keys(fieldsOf(t)))
	if nearest := document.Nearest(steps[len(steps)-1], names); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "the fields here are: " + strings.Join(slices.Sorted(slices.Values(names)), ", ")
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.IsExported() {
				fields[field.Tag.Get("json")] = field.Type
			}
		}
	}
	return fields
}
