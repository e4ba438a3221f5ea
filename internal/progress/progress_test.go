package progress

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlainOutputHasOnlyChanges(t *testing.T) {
	var out strings.Builder
	var now time.Duration
	d := New(&out)
	d.elapsed = func() time.Duration { return now }

	d.Show(Item{Name: "a", Detail: "cloning"}, Item{Name: "b"})
	now = 3 * time.Second
	d.Show(Item{Name: "a", Detail: "cloning"}, Item{Name: "b"})
	d.Show(Item{Name: "a", State: Done, Detail: "ready\x1b[2J"}, Item{Name: "b"})
	d.Close()

	assert.Equal(t, "[   0s] a: cloning\n[   0s] b\n[   3s] a: ready\\x1b[2J\n", out.String())
}

func TestStepReturnsTheError(t *testing.T) {
	var out strings.Builder
	failure := errors.New("no room")
	err := Step(&out, "upload", func(report func(string)) error {
		report("half way")
		return failure
	})
	require.ErrorIs(t, err, failure)
	assert.Regexp(t, `^\[.*\] upload\n\[.*\] upload: half way\n\[.*\] upload: failed\n$`, out.String())
}

func TestFramesEraseEachOther(t *testing.T) {
	s := &screen{size: func() (int, int) { return 20, 24 }}
	items := []Item{{Name: "pool"}, {Name: "vm", State: Blocked, Detail: "no storage named fast", Depth: 1}}

	assert.Equal(t, wrapOff+"⠋ pool\n  ✗ vm: no storage\n    named fast\n  0s\n"+wrapOn, s.frame(items, 0))
	assert.Equal(t, "\x1b[4A"+eraseBelow+"✓ pool\n", s.lastFrame([]Item{{Name: "pool", State: Done}}, time.Second))
}

func TestTallFrameKeepsWhatIsBlocked(t *testing.T) {
	s := &screen{size: func() (int, int) { return 80, 6 }}
	var items []Item
	for i := range 50 {
		items = append(items, Item{Name: fmt.Sprint(i), State: Done})
	}
	frame := s.frame(append(items, Item{Name: "last", State: Blocked}), 0)

	assert.Equal(t, 5, strings.Count(frame, "\n"))
	assert.Contains(t, frame, "✗ last")
}

func TestCloseDrawsTheLastFrameOnce(t *testing.T) {
	var out strings.Builder
	d := New(&out)
	d.screen = &screen{size: func() (int, int) { return 80, 24 }, palette: Palette{enabled: true}}
	d.animate()
	d.Show(Item{Name: "a", State: Done})
	d.Close()
	first := out.String()
	d.Close()

	assert.True(t, strings.HasSuffix(first, "\x1b[32m✓\x1b[0m a\n"), "%q", first)
	assert.Equal(t, first, out.String())
}

func TestLine(t *testing.T) {
	assert.Equal(t, `a b\x1b]0;title\a \u009b2J\u202eé日本`, Line(" a\nb\x1b]0;title\a\r\u009b2J\u202eé日本\n"))
}

func FuzzLine(f *testing.F) {
	f.Add("\x1b[31m\xff\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		line := Line(text)
		require.Negative(t, strings.IndexFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }))
		require.Equal(t, line, Line(line))
	})
}
