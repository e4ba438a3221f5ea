package document

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText returns UTF-8 with Unix line ends and no byte-order marks.
func decodeText(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		var err error
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return "", errorAt(1, "this is not UTF-16 text, though it starts as such: %w", err)
		}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// Files joined with cat have a mark each.
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n")
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", errorAt(number, "this is not UTF-8 text; save the file as UTF-8")
		}
		if i := strings.IndexFunc(line, isControl); i >= 0 {
			return "", errorAt(number, "this line holds the control character %q; remove it", line[i])
		}
	}
	return text, nil
}

func isControl(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }
