package talosguest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"moorage.dev/moorage/internal/sim"
)

const isoBlock = 2048

// findSeed returns the files of the first ISO9660 disk labelled cidata.
func findSeed(disks []sim.Disk) (map[string][]byte, error) {
	for _, disk := range disks {
		volume := slice(disk.Content, 16*isoBlock, isoBlock)
		if volume == nil || string(volume[:6]) != "\x01CD001" {
			continue
		}
		if label := strings.TrimRight(string(volume[40:72]), " \x00"); label != "cidata" && label != "CIDATA" {
			continue
		}
		files, ok := readDirectory(disk.Content, extent(disk.Content, volume[156:]))
		if !ok {
			return nil, fmt.Errorf("the seed on %s is damaged or cut short", disk.Slot)
		}
		return files, nil
	}
	return nil, errors.New("no disk has an ISO9660 file system labelled cidata")
}

// readDirectory returns a directory's files, under the names that Linux would show.
func readDirectory(image, directory []byte) (map[string][]byte, bool) {
	const fixedPart, isDirectory = 33, 2
	files := map[string][]byte{}
	for at := 0; at < len(directory); {
		if directory[at] == 0 { // The rest of the block is padding.
			at += isoBlock - at%isoBlock
			continue
		}
		record := slice(directory, int64(at), int64(directory[at]))
		if len(record) <= fixedPart || len(record) < fixedPart+int(record[32]) {
			return nil, false
		}
		at += len(record)
		if record[25]&isDirectory != 0 {
			continue
		}
		nameEnd := fixedPart + int(record[32])
		name, ok := rockRidgeName(record[min(nameEnd+nameEnd%2, len(record)):])
		if !ok {
			name = strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(string(record[fixedPart:nameEnd]), ";1"), "."))
		}
		if files[name] = extent(image, record); files[name] == nil {
			return nil, false
		}
	}
	return files, directory != nil
}

func rockRidgeName(entries []byte) (string, bool) {
	for len(entries) >= 4 && entries[2] >= 4 && int(entries[2]) <= len(entries) {
		if entry := entries[:entries[2]]; string(entry[:2]) == "NM" && len(entry) > 5 {
			return string(entry[5:]), true
		}
		entries = entries[entries[2]:]
	}
	return "", false
}

// extent returns the bytes that a directory record points at.
func extent(image, record []byte) []byte {
	return slice(image, int64(binary.LittleEndian.Uint32(record[2:]))*isoBlock, int64(binary.LittleEndian.Uint32(record[10:])))
}

// slice returns nil for a range that is not all there.
func slice(data []byte, offset, size int64) []byte {
	if offset+size > int64(len(data)) {
		return nil
	}
	return data[offset : offset+size]
}
