package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"time"
)

const followInterval = 250 * time.Millisecond

// ReadLog passes on each line of a log, those of its earlier part first. With follow it goes on until ctx ends.
func ReadLog(ctx context.Context, path string, follow bool, each func(line string)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var log io.Reader = file
	if follow {
		log = followed{ctx: ctx, file: file}
	}
	if earlier, err := os.Open(path + RotatedSuffix); err == nil {
		defer func() { _ = earlier.Close() }()
		log = io.MultiReader(earlier, log)
	}
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			each(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// followed is a log that ends only with its context.
type followed struct {
	ctx  context.Context
	file *os.File
}

func (f followed) Read(p []byte) (int, error) {
	for {
		if n, err := f.file.Read(p); !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-f.ctx.Done():
			return 0, io.EOF
		case <-time.After(followInterval):
		}
		offset, seekErr := f.file.Seek(0, io.SeekCurrent)
		info, err := f.file.Stat()
		if err == nil && info.Size() < offset { // rotation empties the file in place
			_, err = f.file.Seek(0, io.SeekStart)
		}
		if err := errors.Join(seekErr, err); err != nil {
			return 0, err
		}
	}
}
