package safefile

import (
	"errors"
	"io/fs"
	"os"
)

// Unnamed returns a file that takes room in dir and has no name, so that it vanishes with Close or the process. An empty
// dir means the system's temporary directory.
func Unnamed(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "moorage-")
	if err != nil {
		return nil, err
	}
	// A Moorage that starts may just have emptied its spool.
	if err := os.Remove(file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
