package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/safefile"
)

const (
	formatFile = "moorage-format"
	// lostAndFound is what a new file system starts with.
	lostAndFound = "lost+found"
)

// A migration brings a directory from one format to the next. It runs again if the process dies in it.
type migration func(*Dir) error

// migrations[i] leads from format i+1 to format i+2, so adding one raises the current format.
var migrations []migration

func (d *Dir) ensureFormat(steps []migration) error {
	// Processes that start together take turns, so that none sees the directory half made.
	turn, err := os.Open(d.root)
	if err != nil {
		return err
	}
	defer safefile.Release(turn)
	if err := safefile.Lock(turn); err != nil {
		return err
	}

	current := len(steps) + 1
	format, err := d.readFormat()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d.initialise(current)
	case err != nil:
		return err
	case format > current:
		return fmt.Errorf("it has format %d, and this Moorage reads up to format %d; run the newer release that wrote it", format, current)
	case format < current:
		return d.migrate(format, steps[format-1:])
	}
	return nil
}

func (d *Dir) initialise(format int) error {
	entries, err := os.ReadDir(d.root)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// A first run that was killed may leave a temporary file.
		if name := entry.Name(); name != lostAndFound && !strings.HasPrefix(name, safefile.TemporaryPrefix(formatFile)) {
			return fmt.Errorf("it holds %q and no %s file, so it is not Moorage's; name a new or empty directory", name, formatFile)
		}
	}
	if err := os.Chmod(d.root, 0o700); err != nil {
		return err
	}
	return d.writeFormat(format)
}

func (d *Dir) migrate(format int, steps []migration) error {
	lock, err := d.lock()
	if err != nil {
		return fmt.Errorf("upgrading it from format %d: %w", format, err)
	}
	defer safefile.Release(lock)
	for _, step := range steps {
		if err := step(d); err != nil {
			return fmt.Errorf("upgrading it from format %d: %w", format, err)
		}
		format++
		if err := d.writeFormat(format); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) readFormat() (int, error) {
	text, err := os.ReadFile(d.join(formatFile))
	if err != nil {
		return 0, err
	}
	format, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")))
	if err != nil || format < 1 {
		return 0, fmt.Errorf("its %s file holds %.20q, not a format number; restore that file from a backup", formatFile, text)
	}
	return format, nil
}

func (d *Dir) writeFormat(format int) error {
	return safefile.Write(d.join(formatFile), fmt.Appendln(nil, format))
}
