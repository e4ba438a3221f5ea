package doctor

import (
	"fmt"
	"io"
	"strings"

	"moorage.dev/moorage/internal/progress"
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
