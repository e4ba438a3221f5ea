// Package status says how everything is doing and what is blocking: Load reads a snapshot, Build makes a tree of it,
// and the tree renders itself.
package status

import (
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
)

// Report is the output of moorage status. Its JSON form is documented in docs/commands.md, and may only grow.
type Report struct {
	Sites    []*Node `json:"sites"`
	Clusters []*Node `json:"clusters"`
	// Others have no site or cluster to stand under.
	Others []*Node `json:"others"`
}

// State sums up an object.
type State string

// The states.
const (
	Ready State = "Ready"
	// Progressing is expected to end by itself.
	Progressing State = "Progressing"
	// Blocked needs someone to act.
	Blocked State = "Blocked"
)

// Ref names an object.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Node is one object in the tree.
type Node struct {
	Ref
	State    State  `json:"state"`
	Deleting bool   `json:"deleting,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Message  string `json:"message,omitempty"`
	// Cause is the object whose message this one only repeats.
	Cause *Ref `json:"cause,omitempty"`
	// Note names the fields that are accepted but not honoured.
	Note string `json:"note,omitempty"`
	// Volumes says what is missing for persistent volumes, which does not affect State.
	Volumes string `json:"volumes,omitempty"`
	// Confinement says why a control plane is not confined, and Tunnel why its agents are not installed.
	Confinement string `json:"confinement,omitempty"`
	Tunnel      string `json:"tunnel,omitempty"`
	// Addons says why an add-on is broken, which does not affect State.
	Addons  string   `json:"addons,omitempty"`
	Version string   `json:"version,omitempty"`
	Hosts   []Host   `json:"hosts,omitempty"`
	Nodes   *Count   `json:"nodes,omitempty"`
	Machine *Machine `json:"machine,omitempty"`
	// Runtime and Service are an instance's.
	Runtime  string  `json:"runtime,omitempty"`
	Service  string  `json:"service,omitempty"`
	Children []*Node `json:"children,omitempty"`
}

// Host is one Proxmox node of a site.
type Host struct {
	Name   string `json:"name"`
	Online bool   `json:"online"`
}

// Count compares the Ready nodes of a cluster or pool with its machines.
type Count struct {
	Ready int32 `json:"ready"`
	Total int32 `json:"total"`
}

// Machine is where a machine is, and how far it has come.
type Machine struct {
	Phase     string `json:"phase,omitempty"`
	Address   string `json:"address,omitempty"`
	VMID      int32  `json:"vmid,omitempty"`
	Host      string `json:"host,omitempty"`
	NodeReady bool   `json:"nodeReady"`
}

// NodeOf describes an object by its Ready condition, which counts only if it is about the current generation.
func NodeOf(kind string, object metav1.Object, conditions []metav1.Condition) *Node {
	return nodeBy(v1alpha1.ReadyCondition, kind, object, conditions)
}

func nodeBy(conditionType, kind string, object metav1.Object, conditions []metav1.Condition) *Node {
	n := &Node{Ref: Ref{kind, object.GetNamespace(), object.GetName()}, State: Progressing, Deleting: object.GetDeletionTimestamp() != nil}
	c := meta.FindStatusCondition(conditions, conditionType)
	stale := c != nil && c.ObservedGeneration != 0 && c.ObservedGeneration < object.GetGeneration()
	switch {
	case n.Deleting && (c == nil || stale || c.Status == metav1.ConditionTrue):
		n.Reason = "Deleting"
		if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
			n.Message = "held by " + strings.Join(finalizers, ", ")
		}
	case c == nil:
		n.Reason, n.Message = "Pending", "not looked at yet"
	case stale:
		n.Reason, n.Message = "Pending", "the last change is not looked at yet"
	case c.Status == metav1.ConditionTrue:
		// A Ready object has a message only for a surprise, such as having no machines.
		if n.State = Ready; c.Message != "" {
			n.Reason, n.Message = c.Reason, c.Message
		}
	default:
		n.Reason, n.Message = c.Reason, c.Message
		if c.Status == metav1.ConditionFalse {
			n.State = Blocked
		}
	}
	return n
}

// Roots returns the top of every tree.
func (r Report) Roots() []*Node { return slices.Concat(r.Sites, r.Clusters, r.Others) }

// Walk yields every node, parents first, with its depth.
func (r Report) Walk() iter.Seq2[*Node, int] {
	return func(yield func(*Node, int) bool) { walk(r.Roots(), 0, yield) }
}

func walk(nodes []*Node, depth int, yield func(*Node, int) bool) bool {
	for _, n := range nodes {
		if !yield(n, depth) || !walk(n.Children, depth+1, yield) {
			return false
		}
	}
	return true
}

// Only returns a report about some objects and what they consist of. One that r lacks is taken as given.
func (r Report) Only(objects ...*Node) Report {
	wanted := map[Ref]bool{}
	for _, n := range objects {
		wanted[n.Ref] = true
	}
	only := Report{Sites: pick(r.Sites, wanted, false), Clusters: pick(r.Clusters, wanted, true), Others: pick(r.Others, wanted, true)}
	for n := range only.Walk() {
		delete(wanted, n.Ref)
	}
	only.Others = append(only.Others, pick(objects, wanted, true)...)
	only.traceCauses()
	return only
}

// pick copies the wanted nodes, with all their children if whole, and otherwise with the wanted ones.
func pick(nodes []*Node, wanted map[Ref]bool, whole bool) []*Node {
	picked := []*Node{}
	for _, n := range nodes {
		switch {
		case !wanted[n.Ref]:
			picked = append(picked, pick(n.Children, wanted, whole)...)
		case whole:
			picked = append(picked, n.clone())
		default:
			own := *n
			own.Children = pick(n.Children, wanted, whole)
			picked = append(picked, &own)
		}
	}
	return picked
}

func (n *Node) clone() *Node {
	own := *n
	own.Children = nil
	for _, child := range n.Children {
		own.Children = append(own.Children, child.clone())
	}
	return &own
}
