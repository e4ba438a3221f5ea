package progress

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Line makes untrusted text safe to print as one line. Line breaks and tabs become spaces, and whatever else could
// drive a terminal or reorder text is spelled out, such as \x1b.
func Line(text string) string {
	var line strings.Builder
	for _, r := range strings.TrimSpace(text) {
		switch {
		case unicode.IsSpace(r):
			line.WriteByte(' ')
		case unicode.IsPrint(r):
			line.WriteRune(r)
		default:
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}

// Palette colours text by state. Its zero value leaves text plain.
type Palette struct{ enabled bool }

// PaletteFor colours only on a terminal, and only if NO_COLOR is not set.
func PaletteFor(w io.Writer) Palette {
	_, isTerminal := terminal(w)
	return Palette{enabled: isTerminal && os.Getenv("NO_COLOR") == ""}
}

// Paint gives text the colour of state.
func (p Palette) Paint(state State, text string) string {
	if !p.enabled {
		return text
	}
	return [...]string{Working: "\x1b[33m", Blocked: "\x1b[31m", Done: "\x1b[32m"}[state] + text + "\x1b[0m"
}

// terminal returns w's descriptor, and whether it is a terminal that can move its cursor.
func terminal(w io.Writer) (int, bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	fd := int(file.Fd())
	return fd, term.IsTerminal(fd)
}
