package diskimage

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"testing"

	"github.com/lima-vm/go-qcow2reader"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"moorage.dev/moorage/internal/safefile"
)

// sparseDisk is zeros except for the given bytes.
type sparseDisk map[int64]byte

func (d sparseDisk) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	for at, b := range d {
		if at >= offset && at < offset+int64(len(p)) {
			p[at-offset] = b
		}
	}
	return len(p), nil
}

func scratch(t *testing.T) *os.File {
	t.Helper()
	file, err := safefile.Unnamed(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, file.Close()) })
	return file
}

func TestWrittenDiskReadsBack(t *testing.T) {
	file := scratch(t)
	rapid.Check(t, func(t *rapid.T) {
		size := sectorSize * rapid.Int64Range(1, 2000).Draw(t, "sectors")
		disk := sparseDisk(rapid.MapOfN(rapid.Int64Range(0, size-1), rapid.Byte(), 0, 10).Draw(t, "bytes"))
		want, err := io.ReadAll(io.NewSectionReader(disk, 0, size))
		require.NoError(t, err)

		require.NoError(t, file.Truncate(0))
		written, err := writeQCOW2(file, bytes.NewReader(want))
		require.NoError(t, err)
		require.Equal(t, size, written)
		require.True(t, bytes.Equal(want, readQCOW2(t, file)))
	})
}

func readQCOW2(t require.TestingT, file io.ReaderAt) []byte {
	image, err := qcow2reader.OpenWithType(file, "qcow2")
	require.NoError(t, err)
	content, err := io.ReadAll(io.NewSectionReader(image, 0, image.Size()))
	require.NoError(t, err)
	return content
}

func TestLargeSparseDiskIsSmall(t *testing.T) {
	const perTable = tableEntries * clusterSize
	const size = 3*perTable + sectorSize
	disk, file := sparseDisk{0: 1, perTable - 1: 2, 2 * perTable: 3, size - 1: 4}, scratch(t)
	_, err := writeQCOW2(file, io.NewSectionReader(disk, 0, size))
	require.NoError(t, err)

	info, err := file.Stat()
	require.NoError(t, err)
	require.EqualValues(t, 11*clusterSize, info.Size(), "header, 4 of data, 3 L2, L1, 2 of reference counts")
	image, err := qcow2reader.OpenWithType(file, "qcow2")
	require.NoError(t, err)
	for _, at := range []int64{0, perTable - 1, perTable, 2 * perTable, size - 1} {
		got := make([]byte, 1)
		_, err := io.ReadFull(io.NewSectionReader(image, at, 1), got)
		require.NoError(t, err)
		require.Equal(t, disk[at], got[0], "at %d", at)
	}
}

// Readers ignore reference counts, but QEMU overwrites any cluster that has none.
func TestEveryClusterIsCountedOnce(t *testing.T) {
	for _, used := range []uint64{2, refcountEntries - 2, refcountEntries - 1, refcountEntries, 2*refcountEntries - 2} {
		file := scratch(t)
		w := &qcow2Writer{out: file, end: used * clusterSize}
		table, _ := w.appendRefcounts()
		require.NoError(t, w.err)

		blocks := make([]uint64, tableEntries)
		require.NoError(t, binary.Read(io.NewSectionReader(file, int64(table), clusterSize), binary.BigEndian, blocks))
		var counts []byte
		for i := 0; blocks[i] != 0; i++ {
			block, err := io.ReadAll(io.NewSectionReader(file, int64(blocks[i]), clusterSize))
			require.NoError(t, err)
			counts = append(counts, block...)
		}
		require.True(t, bytes.Equal(bytes.Repeat([]byte{0, 1}, int(w.end/clusterSize)), bytes.TrimRight(counts, "\x00")), "%d clusters", used)
	}
}
