package manual

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "moorage.dev/moorage/"

var (
	row  = regexp.MustCompile(`(?m)^\| (\d+) \| ([^|]+) \|`)
	name = regexp.MustCompile("`([^`]+)`")
)

// layers reads the table of packages.
func layers(t *testing.T) map[string]int {
	text, err := os.ReadFile("../../docs/architecture.md")
	require.NoError(t, err)
	layerOf, layer, previous := map[string]int{}, 0, ""
	for _, cells := range row.FindAllStringSubmatch(string(text), -1) {
		if cells[1] != previous {
			layer, previous = layer+1, cells[1]
		}
		for _, match := range name.FindAllStringSubmatch(cells[2], -1) {
			layerOf[match[1]] = layer
		}
	}
	return layerOf
}

// subject is the entry of the table that a package belongs to.
func subject(importPath string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(importPath, module), "internal/"), "/")
	return first
}

func TestImportsPointDown(t *testing.T) {
	layerOf := layers(t)
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	require.NoError(t, err)
	seen := map[string]bool{}
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		from := subject(paths[0])
		seen[from] = true
		for _, path := range paths[1:] {
			if to := subject(path); strings.HasPrefix(path, module) && to != from {
				assert.Greater(t, layerOf[to], layerOf[from], "%s imports %s", paths[0], path)
				assert.NotEqual(t, "sim", from, "the simulator shares no code with what it checks, but %s imports %s", paths[0], path)
			}
			if from == "proxmox" {
				assert.NotContains(t, path, "k8s.io", "the Proxmox client knows no Kubernetes")
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(layerOf)), slices.Collect(maps.Keys(seen)), "the table (A) and the tree (B)")
}
