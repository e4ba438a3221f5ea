package diskimage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	clusterBits = 16
	clusterSize = 1 << clusterBits
	// tableEntries is how many offsets fit in a cluster, and refcountEntries how many 16-bit counts.
	tableEntries    = clusterSize / 8
	refcountEntries = clusterSize / 2
	// copied marks a cluster that is referred to exactly once.
	copied = 1 << 63
)

// qcow2Header is the header of version 3. Version 2 ends before IncompatibleFeatures.
type qcow2Header struct {
	Magic                 [4]byte
	Version               uint32
	BackingFileOffset     uint64
	BackingFileSize       uint32
	ClusterBits           uint32
	Size                  uint64
	CryptMethod           uint32
	L1Size                uint32
	L1TableOffset         uint64
	RefcountTableOffset   uint64
	RefcountTableClusters uint32
	Snapshots             uint32
	SnapshotsOffset       uint64
	IncompatibleFeatures  uint64
	CompatibleFeatures    uint64
	AutoclearFeatures     uint64
	RefcountOrder         uint32
	HeaderLength          uint32
}

var zeroCluster [clusterSize]byte

// writeQCOW2 converts a raw disk in one pass, leaving out clusters of zeros,
// and returns its size. Clusters are only ever appended: data, each L2 table
// after the data it maps, the L1 table, the reference counts. The header goes in last.
func writeQCOW2(out io.WriterAt, disk io.Reader) (int64, error) {
	w := &qcow2Writer{out: out, end: clusterSize}
	var cluster bytes.Buffer
	var size int64
	for w.err == nil {
		cluster.Reset()
		// Unlike io.ReadFull, this tells a short last cluster from a stream that broke off.
		n, err := io.CopyN(&cluster, disk, clusterSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, fmt.Errorf("reading the disk: %w", err)
		}
		if n == 0 {
			break
		}
		size += n
		w.addData(cluster.Bytes())
	}
	if size%sectorSize != 0 {
		return 0, fmt.Errorf("the file is not a disk: it has no known format, and its %d bytes are not whole sectors; check the URL", size)
	}
	w.finish(size)
	return size, w.err
}

// qcow2Writer keeps its first error and writes nothing after it.
type qcow2Writer struct {
	out    io.WriterAt
	end    uint64
	l1, l2 []uint64
	err    error
}

func (w *qcow2Writer) addData(cluster []byte) {
	var entry uint64
	if !bytes.Equal(cluster, zeroCluster[:len(cluster)]) {
		entry = w.appendClusters(cluster) | copied
	}
	if w.l2 = append(w.l2, entry); len(w.l2) == tableEntries {
		w.flushL2()
	}
}

func (w *qcow2Writer) flushL2() {
	var entry uint64
	if slices.Max(w.l2) != 0 {
		entry = w.appendTable(w.l2) | copied
	}
	w.l1, w.l2 = append(w.l1, entry), w.l2[:0]
}

func (w *qcow2Writer) finish(size int64) {
	if len(w.l2) > 0 {
		w.flushL2()
	}
	h := qcow2Header{
		Magic: [4]byte([]byte(qcow2Magic)), Version: 3, ClusterBits: clusterBits, Size: uint64(size),
		L1Size: uint32(len(w.l1)), L1TableOffset: w.appendTable(w.l1), RefcountOrder: 4, HeaderLength: 104,
	}
	h.RefcountTableOffset, h.RefcountTableClusters = w.appendRefcounts()
	if w.err == nil {
		w.err = binary.Write(io.NewOffsetWriter(w.out, 0), binary.BigEndian, h)
	}
}

// appendRefcounts counts every cluster once, including those that hold the counts.
func (w *qcow2Writer) appendRefcounts() (tableOffset uint64, tableClusters uint32) {
	used := w.end / clusterSize
	blocks := uint64(1)
	total := func() uint64 { return used + blocks + divideUp(blocks, tableEntries) }
	for blocks*refcountEntries < total() {
		blocks++
	}
	first := w.appendClusters(bytes.Repeat([]byte{0, 1}, int(total())))
	table := make([]uint64, blocks)
	for i := range table {
		table[i] = first + uint64(i)*clusterSize
	}
	return w.appendTable(table), uint32(divideUp(blocks, tableEntries))
}

func (w *qcow2Writer) appendTable(entries []uint64) uint64 {
	table := make([]byte, 0, 8*len(entries))
	for _, entry := range entries {
		table = binary.BigEndian.AppendUint64(table, entry)
	}
	return w.appendClusters(table)
}

// appendClusters writes data, padded to whole clusters, and returns its offset.
func (w *qcow2Writer) appendClusters(data []byte) uint64 {
	offset := w.end
	for _, part := range [][]byte{data, zeroCluster[:(clusterSize-len(data)%clusterSize)%clusterSize]} {
		if w.err == nil {
			_, w.err = w.out.WriteAt(part, int64(w.end))
		}
		w.end += uint64(len(part))
	}
	return offset
}

func divideUp(n, by uint64) uint64 { return (n + by - 1) / by }
