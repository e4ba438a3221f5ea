package manual

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var verb = regexp.MustCompile(`%[\[\]\d.+#]*[a-z]`)

// source is the product's code, read without compiling it.
type source struct {
	files []*ast.File
	// constants is keyed by package and name, such as "guest.UnknownDiskReason".
	constants map[string]ast.Expr
}

func readSource(t *testing.T) source {
	s := source{constants: map[string]ast.Expr{}}
	for _, pattern := range []string{"internal/*/*.go", "api/v1alpha1/*.go"} {
		names, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			s.files = append(s.files, file)
			for node := range ast.Preorder(file) {
				if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
					for i, constant := range spec.Names {
						s.constants[file.Name.Name+"."+constant.Name] = spec.Values[i]
					}
				}
			}
		}
	}
	return s
}

// text gives a verb for whatever is not known before the program runs.
func (s source) text(pkg string, expr ast.Expr) string {
	switch e := expr.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.BinaryExpr:
		return s.text(pkg, e.X) + s.text(pkg, e.Y)
	case *ast.Ident:
		return s.text(pkg, s.constants[pkg+"."+e.Name])
	case *ast.SelectorExpr:
		from := fmt.Sprint(e.X)
		// Cluster API names its reasons after their values.
		if from == "clusterv1" || from == "ipamv1" {
			return strings.TrimSuffix(strings.TrimPrefix(e.Sel.Name, "IPAddressClaimReady"), "Reason")
		}
		return s.text(from, s.constants[from+"."+e.Sel.Name])
	}
	return "%s"
}

// blockers maps each reason that needs someone to act to its messages.
func (s source) blockers() map[string][]string {
	messages := map[string][]string{}
	for _, file := range s.files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok || !isBlocked(call.Fun) {
				continue
			}
			reason := s.text(file.Name.Name, call.Args[0])
			if verb.MatchString(reason) {
				continue // It passes on another object's.
			}
			message := strings.ReplaceAll(verb.ReplaceAllString(s.text(file.Name.Name, call.Args[1]), "…"), "%%", "%")
			known := messages[reason]
			if strings.Trim(message, "…:;, ") != "" {
				known = append(known, message)
			}
			messages[reason] = known
		}
	}
	return messages
}

func isBlocked(function ast.Expr) bool {
	selector, ok := function.(*ast.SelectorExpr)
	return ok && fmt.Sprint(selector.X) == "condition" && selector.Sel.Name == "Blocked"
}

// sectionOn returns the heading over the last mention of a reason, since pages end with their tables of them.
func sectionOn(reason, page string) string {
	page = prose(page)
	above := heading.FindAllStringSubmatch(page[:max(0, strings.LastIndex(page, "`"+reason+"`"))], -1)
	if above == nil {
		return ""
	}
	return above[len(above)-1][1]
}

func TestGeneratedReasons(t *testing.T) {
	all, blockers := pages(t), readSource(t).blockers()
	require.Contains(t, blockers, "GuestGone")
	var text strings.Builder
	text.WriteString("# Reasons\n\nWhen a condition is false for one of these reasons, [someone must act](../troubleshooting.md). " +
		"In the messages, … stands for a name, a number or a cause.\n")
	for _, reason := range slices.Sorted(maps.Keys(blockers)) {
		fmt.Fprintf(&text, "\n## %s\n\n", reason)
		for _, message := range slices.Compact(slices.Sorted(slices.Values(blockers[reason]))) {
			fmt.Fprintf(&text, "- %s\n", strings.NewReplacer("<", "&lt;", "*", `\*`).Replace(message))
		}
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if section := sectionOn(reason, all[name]); section != "" && path.Dir(name) == "docs" {
				fmt.Fprintf(&text, "- See [%s](../%s#%s).\n", heading.FindStringSubmatch(all[name])[1], path.Base(name), slug(section))
			}
		}
	}
	keepGenerated(t, "reasons.md", text.String())
}
