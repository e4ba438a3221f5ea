package csinode

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	ext4 = "ext4"
	xfs  = "xfs"

	// headBytes holds the superblock of either file system.
	headBytes = 4096
	// A disk is read in pieces of this size, several at once.
	pieceBytes, readers = 4 << 20, 4
)

// recognise returns the file system that a disk starts with, or nothing. It need know no other format, since a disk
// is formatted only when all of it is blank.
func recognise(head []byte) string {
	const xfsInProgress, extSuperblock, extMagic = 126, 1024, 0x38
	switch {
	case bytes.HasPrefix(head, []byte("XFSB")) && head[xfsInProgress] == 0 && !partitioned(head):
		return xfs
	// ext4 leaves its first sectors empty. Anything there has been written over it.
	case binary.LittleEndian.Uint16(head[extSuperblock+extMagic:]) == 0xEF53 && zeros(head[:extSuperblock]):
		return ext4
	}
	return ""
}

func partitioned(head []byte) bool { return head[510] == 0x55 && head[511] == 0xAA }

// ext4Bytes returns the size of the file system that recognise has found.
func ext4Bytes(head []byte) uint64 {
	const blocksLow, logBlockSize, features, blocksHigh, feature64Bit = 0x4, 0x18, 0x60, 0x150, 0x80
	field := func(offset int) uint64 { return uint64(binary.LittleEndian.Uint32(head[1024+offset:])) }
	blocks := field(blocksLow)
	if field(features)&feature64Bit != 0 {
		blocks |= field(blocksHigh) << 32
	}
	return blocks << (10 + field(logBlockSize))
}

func zeros(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

// requireBlank reads the whole disk, and fails unless every byte is zero. No sample could show that: an application
// that had the volume as a raw device may have written anywhere.
func requireBlank(ctx context.Context, op *operation, d disk) error {
	size, err := sizeOf(d.path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(d.path, os.O_RDONLY|unix.O_DIRECT, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range readers {
		group.Go(func() error {
			// Direct reads need an aligned buffer, and spare the node's page cache.
			piece, err := unix.Mmap(-1, 0, pieceBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
			if err != nil {
				return err
			}
			defer func() { _ = unix.Munmap(piece) }()
			for ctx.Err() == nil {
				offset := taken.Add(pieceBytes) - pieceBytes
				if offset >= size {
					return nil
				}
				op.report("making sure that the disk is blank before it is formatted: %d%% read", offset*100/size)
				data := piece[:min(pieceBytes, size-offset)]
				if _, err := io.ReadFull(io.NewSectionReader(file, offset, size), data); err != nil {
					return err
				}
				if !zeros(data) {
					return errHoldsData
				}
			}
			return ctx.Err()
		})
	}
	if err = group.Wait(); errors.Is(err, errHoldsData) {
		return refusal("data that is neither ext4 nor xfs")
	}
	return err
}

var errHoldsData = errors.New("the disk holds data")

func refusal(content string) error {
	return status.Errorf(codes.FailedPrecondition, "the disk holds %s, so it is not formatted; use it with volumeMode Block, or make a new claim", content)
}
