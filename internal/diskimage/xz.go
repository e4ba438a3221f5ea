package diskimage

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// newXZReader adds two checks to the library, which allocates any dictionary
// it is asked for and takes a file that stops between two blocks for complete.
func newXZReader(s stream) (io.Reader, error) {
	if xzWindow(s.head) > maxWindow {
		return nil, fmt.Errorf("the xz dictionary is larger than %d MiB; compress with xz -9 or less", maxWindow>>20)
	}
	var last tail
	r, err := xz.NewReader(bufio.NewReaderSize(io.TeeReader(s, &last), headSize))
	if err != nil {
		return nil, err
	}
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if errors.Is(err, io.EOF) && string(last[:]) != "YZ" {
			err = io.ErrUnexpectedEOF
		}
		return n, err
	}), nil
}

// tail keeps the last two bytes written to it, not counting the zeros that may pad an xz file.
type tail [2]byte

func (t *tail) Write(p []byte) (int, error) {
	data := bytes.TrimRight(p, "\x00")
	for _, b := range data[max(0, len(data)-2):] {
		t[0], t[1] = t[1], b
	}
	return len(p), nil
}

// xzWindow returns the dictionary size of the first block, which the library
// would allocate unasked, or 0 if that is not a plain LZMA2 block.
func xzWindow(head []byte) int64 {
	const blockStart, lzma2 = 12, 0x21
	if len(head) < blockStart+2 {
		return 0
	}
	flags, rest := head[blockStart+1], head[blockStart+2:]
	for _, sizePresent := range []byte{0x40, 0x80} {
		if flags&sizePresent != 0 {
			_, n := binary.Uvarint(rest)
			rest = rest[max(n, 0):]
		}
	}
	if len(rest) < 3 || rest[0] != lzma2 {
		return 0
	}
	size, _ := lzma.DecodeDictCap(rest[2])
	return size
}
