package sim

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// visit calls f for every object in a JSON value.
func visit(value any, f func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		f(value)
		for _, field := range value {
			visit(field, f)
		}
	case []any:
		for _, item := range value {
			visit(item, f)
		}
	}
}

// withoutEarlyStatistics allows for a round that the recording happened to catch: it takes the figures
// from a guest made less than a round ago that the simulator has none for yet.
func (r *replayer) withoutEarlyStatistics(recorded, simulated any) any {
	visit(simulated, func(guest map[string]any) {
		id, _ := guest["vmid"].(float64)
		if guest["status"] != "unknown" || time.Since(r.created[id]) >= TypicalLatency.Statistics {
			return
		}
		visit(recorded, func(same map[string]any) {
			if same["id"] == guest["id"] {
				for key := range strings.FieldsSeq("name template uptime cpu maxcpu mem memhost maxmem disk maxdisk diskread diskwrite netin netout") {
					delete(same, key)
				}
				same["status"] = "unknown"
			}
		})
	})
	return recorded
}

var (
	// Of these keys only the presence and the type are compared.
	varyingNumbers = strings.Fields("pid pstart starttime endtime ctime snaptime timestamp uptime cpu mem disk netin netout used avail used_fraction")
	varyingStrings = strings.Fields("digest ssl_fingerprint")
	// These are capacities for a host or a storage, but configuration for a guest.
	capacities = strings.Fields("maxmem maxdisk total")

	varyingText = map[string]*regexp.Regexp{
		"UPID:$1:":  regexp.MustCompile(`UPID:(\w+):\w{8}:\w{8}:\w{8}:`),
		"<mac>":     regexp.MustCompile(macPrefix + `(:[0-9A-F]{2}){3}`),
		"<date>":    regexp.MustCompile(`\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}`),
		"<meta>":    regexp.MustCompile(`creation-qemu=[\d.]+,ctime=\d+`),
		"<upload>":  regexp.MustCompile(`(<spool>|/var/tmp)/pveupload-\w{32}`),
		"<uuid v4>": regexp.MustCompile(`\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}|0{8}(-0{4}){3}-0{12}`),
	}
)

// normalise masks what differs between two recordings of the same requests.
func normalise(value any, key, path string) any {
	hostDetail := strings.HasSuffix(path, "/pve1/status") && key != "message" && key != "pveversion"
	switch value := value.(type) {
	case map[string]any:
		return normaliseObject(value, path)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = normalise(item, key, path)
		}
		if !strings.Contains(path, "/tasks") {
			slices.SortFunc(items, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
		return items
	case float64:
		if hostDetail || slices.Contains(varyingNumbers, key) {
			return "<number>"
		}
	case string:
		if hostDetail || slices.Contains(varyingStrings, key) {
			return "<string>"
		}
		if key == "content" || key == "privs" {
			return union(nil, value)
		}
		for mask, pattern := range varyingText {
			value = pattern.ReplaceAllString(value, mask)
		}
		return value
	}
	return value
}

func normaliseObject(fields map[string]any, path string) map[string]any {
	out := map[string]any{}
	for key, value := range fields {
		switch {
		case key == "memhost": // a usage figure that the recorded cluster lacked at first
		case key == "value" && fields["key"] == "digest":
			out[key] = normalise(value, "digest", path)
		case slices.Contains(capacities, key) && fields["type"] != nil && fields["vmid"] == nil:
			out[key] = normalise(value, "used", path)
		default:
			out[key] = normalise(value, key, path)
		}
	}
	return out
}
