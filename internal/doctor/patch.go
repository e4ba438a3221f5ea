package doctor

import (
	"encoding/json"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/document"
)

// edit is one operation of a JSON patch.
type edit struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func set(path string, value any) edit { return edit{"add", path, value} }

func replace(path string, value any) edit { return edit{"replace", path, value} }

func remove(path string) edit { return edit{Op: "remove", Path: path} }

// provided makes a patch fail if a list has changed since it was read.
func provided(path string, value any) edit { return edit{"test", path, value} }

func asJSON(value any) string {
	text, err := json.Marshal(value)
	utilruntime.Must(err)
	return string(text)
}

// patch touches only what is wrong. A manifest with just those fields would drop the others when it is applied.
func (e *exam) patch(o object, edits ...edit) Step {
	return e.kubectl("patch", o.resource(), "--type", "json", "--patch", asJSON(edits))
}

// rename corrects an entry that names nothing: to the nearest name that exists, or to one that the operator chooses.
func (v *visit) rename(o object, path, wrong, variable string, valid []string) []Step {
	if nearest := document.Nearest(wrong, valid); nearest != "" {
		return []Step{note("If you meant %s:", nearest), v.patch(o, provided(path, wrong), replace(path, nearest))}
	}
	return []Step{note("Set %s to one of: %s.", variable, condition.List(valid)), v.patch(o, provided(path, wrong), replace(path, textVariable(variable)))}
}

func entry(list string, i int) string { return fmt.Sprintf("/spec/%s/%d", list, i) }
