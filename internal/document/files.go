package document

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// adder takes in the content of one file.
type adder func(file string, data []byte) error

// readPaths returns what add has collected from all files.
func readPaths[T any](r *reader, paths []string, add adder, collected *[]T) ([]T, error) {
	var errs []error
	for _, path := range paths {
		files, err := manifestsAt(path)
		errs = append(errs, err)
		for _, file := range files {
			err := r.readFile(file, add)
			if errors.Is(err, errLimit) {
				return nil, err
			}
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil || len(*collected) > 0 {
		return *collected, err
	}
	return nil, errors.New("the input holds no objects; a manifest has apiVersion, kind and metadata")
}

// manifestsAt does not descend into subfolders, like kubectl.
func manifestsAt(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening the file gives the error.
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	var files []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && entry.Name()[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: this folder has no .yaml, .yml or .json file, and subfolders are not read", path)
	}
	return files, nil
}

func (r *reader) readFile(path string, add adder) error {
	if path == "-" {
		return r.read("stdin", r.stdin, add)
	}
	file, err := os.Open(path)
	if err != nil {
		return fileError(path, err)
	}
	defer func() { _ = file.Close() }()
	return r.read(path, file, add)
}

func (r *reader) read(file string, content io.Reader, add adder) error {
	data, err := io.ReadAll(io.LimitReader(content, int64(maxInputMiB<<20-r.inputBytes+1)))
	if err != nil {
		return fileError(file, err)
	}
	if r.inputBytes += len(data); r.inputBytes > maxInputMiB<<20 {
		return fmt.Errorf("%s: %w: the limit is %d MiB in all; split it over several commands", file, errLimit, maxInputMiB)
	}
	if err := add(file, data); err != nil {
		return fmt.Errorf("%s:%w", file, err)
	}
	return nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
