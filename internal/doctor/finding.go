package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/site"
)

// Report is all that a run found, from the outside in. Its JSON is the output of `moorage doctor -o json`.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Severity says whether a finding stops or endangers something now.
type Severity string

// The severities.
const (
	Failure Severity = "failure"
	Warning Severity = "warning"
)

// The checks. Scripts select findings by these names.
const (
	checkManagement = "management"
	checkClusterAPI = "cluster-api"
	checkURL        = "url"
	checkTLS        = "tls"
	checkToken      = "token"
	checkVersion    = "version"
	checkQuorum     = "quorum"
	checkPrivileges = "privileges"
	checkPools      = "pools"
	checkStorage    = "storage"
	checkNetwork    = "network"
	checkImages     = "images"
	checkVMIDs      = "vmids"
	checkIPAM       = "ipam"
	checkPorts      = "ports"
)

// Finding is one thing that is wrong, with the steps that put it right.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Object   string   `json:"object"`
	Problem  string   `json:"problem"`
	Fix      []Step   `json:"fix"`
}

// Place is where a command is run.
type Place string

// The places.
const (
	OnProxmox Place = "proxmox"
	Here      Place = "here"
)

// Step is a line for a shell, or else a note on what only a person can do or decide.
type Step struct {
	Note    string `json:"note,omitempty"`
	Command string `json:"command,omitempty"`
	Place   Place  `json:"place,omitempty"`
}

// Count returns how many findings have a severity.
func (r Report) Count(severity Severity) (count int) {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// Print writes each fix so that it can be pasted into a shell.
func (r Report) Print(w io.Writer) error {
	var text strings.Builder
	line := func(indent, content string) { text.WriteString(indent + progress.Line(content) + "\n") }
	for _, finding := range r.Findings {
		line("", fmt.Sprintf("%s [%s] %s: %s", finding.Severity, finding.Check, finding.Object, finding.Problem))
		place := Here
		for _, step := range finding.Fix {
			if step.Command == "" {
				line("    # ", step.Note)
				continue
			}
			if step.Place != place {
				line("    # ", map[Place]string{OnProxmox: "As root on a Proxmox host:", Here: "On this machine:"}[step.Place])
			}
			place = step.Place
			line("    ", step.Command)
		}
		text.WriteString("\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func note(format string, args ...any) Step { return Step{Note: fmt.Sprintf(format, args...)} }

func onProxmox(words ...string) Step { return Step{Place: OnProxmox, Command: command(words)} }

func here(words ...string) Step { return Step{Place: Here, Command: command(words)} }

func commandsOf(steps []site.Step) (fix []Step) {
	for _, step := range steps {
		fix = append(fix, Step{Place: OnProxmox, Command: step.Command})
	}
	return fix
}

// A value that only the operator can choose is a shell variable, which stops the command while it is not set. Its
// marks hold a character that no name can, so nothing that a user wrote passes for one.
func textVariable(name string) string   { return "\x00" + name + "\x00" }
func numberVariable(name string) string { return "\x00#" + name + "\x00" }

var (
	wholeWord       = regexp.MustCompile(` ''("\$\{\w+:\?\}")''`)
	variablePattern = regexp.MustCompile(`"\\u0000#([A-Z_]+)\\u0000"|\\u0000([A-Z_]+)\\u0000|\x00([A-Z_]+)\x00`)
)

func command(words []string) string {
	line := variablePattern.ReplaceAllString(site.Command(words...), `'"$${$1$2$3:?}"'`)
	return wholeWord.ReplaceAllString(line, " $1")
}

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

// object is one of Moorage's cluster-scoped objects.
type object struct{ kind, name string }

func (o object) String() string { return o.kind + " " + o.name }

func (o object) resource() string { return strings.ToLower(o.kind) + "s.moorage.dev/" + o.name }
