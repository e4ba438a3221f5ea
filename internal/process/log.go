package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
)

const (
	maxLogSize  = 8 << 20
	maxLineSize = 500
)

// RotatedSuffix follows the name of a log's earlier part.
const RotatedSuffix = ".1"

// LogFile returns where the program of that name in dir writes.
func LogFile(dir, name string) string { return Spec{Dir: dir, Name: name}.file("logs", ".log") }

// rotate moves the last limit bytes of an overgrown log to PATH.1. It copies and truncates, because the program
// keeps the file open; a line written in between is lost.
func rotate(path string, limit int64) error {
	if info, err := os.Stat(path); err != nil || info.Size() <= limit {
		return err
	}
	data, err := tail(path, limit)
	if err != nil {
		return err
	}
	// On a full disk the copy fails, and truncating matters all the more.
	return errors.Join(os.WriteFile(path+RotatedSuffix, data, 0o600), os.Truncate(path, 0))
}

// lastLine returns what a program said last, which is usually why it ended.
func lastLine(path string) string {
	data, _ := tail(path, maxLineSize)
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return "no output"
	}
	return strings.ToValidUTF8(string(data[bytes.LastIndexByte(data, '\n')+1:]), "")
}

func tail(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-size), size))
}
