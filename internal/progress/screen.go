package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	frameInterval = 100 * time.Millisecond
	eraseBelow    = "\r\x1b[J"
	// With wrapping off, a line takes one row however wide its characters are, so a frame can always be erased.
	wrapOff = "\x1b[?7l"
	wrapOn  = "\x1b[?7h"
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// screen renders frames, each of which erases the one before.
type screen struct {
	size    func() (width, height int)
	palette Palette
	drawn   int
}

func newScreen(fd int, palette Palette) *screen {
	return &screen{palette: palette, size: func() (int, int) {
		width, height, err := term.GetSize(fd)
		if err != nil || width == 0 || height == 0 {
			return 80, 24
		}
		return width, height
	}}
}

// frame fits the window, because rows that have scrolled away cannot be erased.
func (s *screen) frame(items []Item, elapsed time.Duration) string {
	width, height := s.size()
	room := max(height-2, 1)
	busy := string(spinner[int(elapsed/frameInterval)%len(spinner)])
	rows := s.rows(items, busy, width)
	if len(rows) > room {
		rows = s.rows(mostUrgentFirst(items), busy, width)
		rows = append(rows[:room-1], "  ...")
	}
	rows = append(rows, "  "+elapsed.Truncate(time.Second).String())
	frame := s.erase() + wrapOff + strings.Join(rows, "\n") + "\n" + wrapOn
	s.drawn = len(rows)
	return frame
}

func (s *screen) lastFrame(items []Item, _ time.Duration) string {
	width, _ := s.size()
	frame := s.erase()
	for _, row := range s.rows(items, "…", width) {
		frame += row + "\n"
	}
	return frame
}

func (s *screen) erase() string {
	if s.drawn == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dA%s", s.drawn, eraseBelow)
}

func (s *screen) rows(items []Item, busy string, width int) []string {
	var rows []string
	for _, item := range items {
		indent := strings.Repeat("  ", item.Depth)
		mark := s.palette.Paint(item.State, [...]string{Working: busy, Blocked: "✗", Done: "✓"}[item.State])
		for _, part := range wrap(item.text(), max(width-len(indent)-2, 1)) {
			rows = append(rows, indent+mark+" "+part)
			mark = " "
		}
	}
	return rows
}

func mostUrgentFirst(items []Item) []Item {
	urgency := [...]int{Blocked: 0, Working: 1, Done: 2}
	return slices.SortedStableFunc(slices.Values(items), func(a, b Item) int { return urgency[a.State] - urgency[b.State] })
}

// wrap breaks text into rows of at most width characters, at a space where there is one.
func wrap(text string, width int) []string {
	var rows []string
	rest := []rune(text)
	for len(rest) > width {
		end := width
		for end > 0 && rest[end] != ' ' {
			end--
		}
		next := end + 1
		if end == 0 {
			end, next = width, width
		}
		rows, rest = append(rows, string(rest[:end])), rest[next:]
	}
	return append(rows, string(rest))
}
