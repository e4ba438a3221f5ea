package status

import (
	"cmp"
	"slices"
	"strings"
)

// blocker is a blocked node and its place in the report.
type blocker struct {
	*Node
	root  *Node
	depth int
}

// traceCauses leaves each blocking message with one node, and points the nodes that repeat it there. An object that
// waits for another puts its own words in front of the other's message, so the shortest copy is the original; among
// equals it is the deepest.
func (r Report) traceCauses() {
	var blocked []blocker
	var root *Node
	for n, depth := range r.Walk() {
		if depth == 0 {
			root = n
		}
		if n.Cause = nil; n.State == Blocked && n.Message != "" {
			blocked = append(blocked, blocker{n, root, depth})
		}
	}
	slices.SortStableFunc(blocked, func(a, b blocker) int { return cmp.Or(len(a.Message)-len(b.Message), b.depth-a.depth) })

	var originals []blocker
	for _, b := range blocked {
		if i := slices.IndexFunc(originals, b.repeats); i >= 0 {
			b.Cause = &originals[i].Ref
		} else {
			originals = append(originals, b)
		}
	}
}

// repeats looks outside b's own tree only at an object that b names: two clusters may fail alike and apart.
func (b blocker) repeats(original blocker) bool {
	own, ok := strings.CutSuffix(b.Message, original.Message)
	if !ok {
		return false
	}
	if b.root == original.root {
		return own == "" || strings.HasSuffix(own, " ")
	}
	return strings.HasSuffix(own, " "+original.Name+": ") && (original.Namespace == "" || original.Namespace == b.Namespace)
}

// Obstacle returns the node that best explains why not everything is Ready: the first original of a blocking message,
// or else the deepest that is in progress. It returns nil if all are Ready.
func (r Report) Obstacle() *Node {
	var deepest *Node
	maxDepth := -1
	for n, depth := range r.Walk() {
		if n.State == Blocked && n.Cause == nil {
			return n
		}
		if n.State == Progressing && depth > maxDepth {
			deepest, maxDepth = n, depth
		}
	}
	return deepest
}
