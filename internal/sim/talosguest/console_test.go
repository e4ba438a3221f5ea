package talosguest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConsoleIsBounded(t *testing.T) {
	var c console
	for i := range 3 * consoleLines {
		c.printf("%d %s", i, strings.Repeat("x", 1000))
	}
	lines := c.snapshot()
	require.Len(t, lines, consoleLines)
	assert.Len(t, lines[0], consoleWidth)
	assert.True(t, strings.HasPrefix(lines[0], fmt.Sprint(2*consoleLines)))
}
