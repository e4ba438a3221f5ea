package sim

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"strings"

	"github.com/lima-vm/go-qcow2reader/image/qcow2"
)

// Of a disk up to wholeDiskLimit everything is kept, of a larger one the first headLength bytes.
const (
	wholeDiskLimit = 8 * mib
	headLength     = mib
	sectorSize     = 512
)

var hashes = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

// contents is all that is remembered of a volume's data. Copies share head and sums, which never change.
type contents struct {
	// size is that of the virtual disk, and written what it takes on a thin storage.
	size, written int64
	// head is the start of the virtual disk, without its trailing zeros.
	head []byte
	// sums are the checksums of the file it came from: SHA-256, and the one that was asked for.
	sums values
	// torn data is not of one instant.
	torn bool
}

func keptLength(size int64) int64 {
	if size <= wholeDiskLimit {
		return size
	}
	return headLength
}

func (c *contents) keep(start []byte) {
	c.head = bytes.Clone(bytes.TrimRight(start[:min(int64(len(start)), keptLength(c.size))], "\x00"))
}

// file is an upload or a download.
type file struct {
	contents
	// flaw is why qemu-img would refuse it, with %s for its path.
	flaw string
}

// prefixWriter keeps the first bytes that are written to it.
type prefixWriter struct{ prefix []byte }

func (w *prefixWriter) Write(p []byte) (int, error) {
	w.prefix = append(w.prefix, p[:min(len(p), int(wholeDiskLimit)-len(w.prefix))]...)
	return len(p), nil
}

// readFile streams a file, whose name gives its format. Only a qcow2 image, which is not read in
// order, passes through a temporary file.
func readFile(r io.Reader, name, algorithm string) (*file, error) {
	var start prefixWriter
	writers := []io.Writer{&start}
	sums := map[string]hash.Hash{}
	for known, newHash := range hashes {
		if known == algorithm || known == "sha256" {
			sums[known] = newHash()
			writers = append(writers, sums[known])
		}
	}
	var spool *os.File
	if strings.HasSuffix(name, ".qcow2") {
		var err error
		if spool, err = os.CreateTemp("", "moorage-sim-"); err != nil {
			return nil, err
		}
		defer func() { _, _ = spool.Close(), os.Remove(spool.Name()) }()
		writers = append(writers, spool)
	}
	length, err := io.Copy(io.MultiWriter(writers...), r)
	if err != nil {
		return nil, err
	}
	f := &file{contents: contents{size: roundUp(length, sectorSize), written: length, sums: values{}}}
	for known, sum := range sums {
		f.sums[known] = hex.EncodeToString(sum.Sum(nil))
	}
	if spool == nil {
		f.keep(start.prefix)
	} else {
		f.flaw = f.decodeQcow2(spool)
	}
	return f, nil
}

func (f *file) decodeQcow2(r io.ReaderAt) (flaw string) {
	const cannotOpen = "qemu-img: Could not open '%s': "
	// The header is checked first: the library trusts its counts, and would open a backing file.
	var header qcow2.HeaderFieldsV2
	err := binary.Read(io.NewSectionReader(r, 0, sectorSize), binary.BigEndian, &header)
	switch {
	case err != nil || header.Magic.String() != qcow2.Magic:
		return cannotOpen + "Image is not in qcow2 format"
	case header.BackingFileOffset != 0:
		return "backing file not allowed for untrusted image '%s'!"
	case header.ClusterBits < 9 || header.ClusterBits > 21:
		return cannotOpen + "Unsupported cluster size"
	case header.L1Size > 4<<20:
		return cannotOpen + "Active L1 table too large"
	case header.Size > uint64(maxDiskSize):
		return cannotOpen + "Image is too big"
	case header.NbSnapshots > 0:
		return "the simulator does not model images with snapshots, such as '%s'"
	}
	image, err := qcow2.Open(r, nil)
	if err != nil {
		return cannotOpen + err.Error()
	}
	f.size = image.Size()
	start := make([]byte, keptLength(f.size))
	if _, err := image.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return cannotOpen + err.Error()
	}
	f.keep(start)
	return ""
}
