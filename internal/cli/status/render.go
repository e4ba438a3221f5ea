package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"moorage.dev/moorage/internal/progress"
)

var (
	words = map[string]string{
		siteKind: "site", imageKind: "image", tenantKind: "tenant", addressPoolKind: "address pool",
		kubernetesKind: "cluster", clusterKind: "cluster", controlPlaneKind: "control plane",
		poolKind: "pool", deploymentKind: "pool", machineKind: "machine", addonKind: "add-on",
		InstanceKind: "instance", replicaKind: "replica",
	}
	progressStates = map[State]progress.State{Ready: progress.Done, Progressing: progress.Working, Blocked: progress.Blocked}
)

// String names the object in a user's words, such as "pool acme/shop-md0".
func (r Ref) String() string {
	return cmp.Or(words[r.Kind], r.Kind) + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// title leaves out the namespace where a parent has given it.
func (r Ref) title(depth int) string {
	if depth > 0 {
		r.Namespace = ""
	}
	return r.String()
}

// Summary says in one line how the node is doing.
func (n *Node) Summary() string {
	switch {
	case n.State == Ready:
		return join("; ", join(", ", "Ready", n.facts()), n.Message)
	case n.State == Blocked && n.Cause != nil:
		return "blocked; see " + n.Cause.String()
	case n.State == Blocked:
		return "blocked: " + cmp.Or(n.Message, n.Reason)
	case n.Deleting:
		return join(": ", "deleting", n.Message)
	}
	return cmp.Or(n.Message, n.Reason)
}

// Items returns the report as progress to show.
func (r Report) Items() []progress.Item {
	var items []progress.Item
	for n, depth := range r.Walk() {
		items = append(items, progress.Item{Name: n.title(depth), State: progressStates[n.State], Detail: n.Summary(), Depth: depth})
	}
	return items
}

// row is one node's line, and the lines of text under it.
type row struct {
	name   string
	node   *Node
	indent string
}

// Text draws the trees, with an empty line between them.
func (r Report) Text(palette progress.Palette) string {
	var trees [][]row
	width := 0
	for _, root := range r.Roots() {
		trees = append(trees, rows(root, 0, "", ""))
	}
	for _, row := range slices.Concat(trees...) {
		width = max(width, utf8.RuneCountInString(row.name))
	}
	var text strings.Builder
	for i, tree := range trees {
		if i > 0 {
			text.WriteByte('\n')
		}
		for _, row := range tree {
			row.write(&text, width, palette)
		}
	}
	return text.String()
}

func rows(n *Node, depth int, branch, trunk string) []row {
	own := row{name: branch + progress.Line(n.title(depth)), node: n, indent: trunk + "   "}
	if len(n.Children) > 0 {
		own.indent = trunk + "│  "
	}
	all := []row{own}
	for i, child := range n.Children {
		fork, below := "├─ ", "│  "
		if i == len(n.Children)-1 {
			fork, below = "└─ ", "   "
		}
		all = append(all, rows(child, depth+1, trunk+fork, trunk+below)...)
	}
	return all
}

func (r row) write(text *strings.Builder, width int, palette progress.Palette) {
	n, colour := r.node, progressStates[r.node.State]
	state, details, problem := string(n.State), n.facts(), ""
	switch {
	case n.Cause != nil:
		details = join("; ", details, "see "+n.Cause.String())
	case n.State == Blocked:
		problem = join(": ", n.Reason, n.Message)
	default:
		details = join("; ", details, n.Message)
	}
	if n.Deleting && n.State == Blocked {
		details = join(", ", "deleting", details)
	} else if n.Deleting {
		state = "Deleting"
	}
	padding := strings.Repeat(" ", len(Progressing)-len(state))
	line := fmt.Sprintf("%-*s  %s%s  %s", width, r.name, palette.Paint(colour, state), padding, progress.Line(details))
	text.WriteString(strings.TrimRight(line, " ") + "\n")
	if problem != "" {
		text.WriteString(r.indent + palette.Paint(colour, "! "+progress.Line(problem)) + "\n")
	}
	for _, part := range []struct{ name, problem string }{
		{"confinement", n.Confinement}, {"tunnel", n.Tunnel}, {"volumes", n.Volumes}, {"add-ons", n.Addons},
	} {
		if part.problem != "" {
			text.WriteString(r.indent + palette.Paint(progress.Blocked, "! "+part.name+": "+progress.Line(part.problem)) + "\n")
		}
	}
	if n.Note != "" {
		text.WriteString(r.indent + "note: " + progress.Line(n.Note) + "\n")
	}
}

func (n *Node) facts() string {
	facts := []string{n.Version, n.Runtime}
	if n.Service != "" {
		facts = append(facts, "Service "+n.Service)
	}
	if n.Kind == siteKind && n.Version != "" {
		facts[0] = "Proxmox VE " + n.Version
	}
	for i, host := range n.Hosts {
		name := host.Name
		if i == 0 {
			name = "hosts " + name
		}
		if !host.Online {
			name += " (offline)"
		}
		facts = append(facts, name)
	}
	if n.Nodes != nil && n.Nodes.Total > 0 {
		facts = append(facts, fmt.Sprintf("%d/%d nodes Ready", n.Nodes.Ready, n.Nodes.Total))
	}
	if m := n.Machine; m != nil {
		if !n.Deleting {
			facts = append(facts, m.Phase)
		}
		facts = append(facts, m.Address)
		if m.VMID != 0 {
			facts = append(facts, fmt.Sprintf("VM %d on %s", m.VMID, m.Host))
		}
		if m.NodeReady {
			facts = append(facts, "Node Ready")
		} else if m.Phase == "Running" {
			facts = append(facts, "Node not Ready")
		}
	}
	return join(", ", facts...)
}

// join leaves out empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
