package selfimage

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var resolvedLibrary = regexp.MustCompile(`(?m)^\s*([^/\s]+) => (/.*) \(0x[0-9a-f]+\)$`)

// LibraryPath is the environment variable under which a program finds its Libraries.
const LibraryPath = "LD_LIBRARY_PATH=" + libDir

// Libraries returns what a program needs to start in an otherwise empty root, as paths there and files of this machine.
func Libraries(program string) (map[string]string, error) {
	files := tree{}
	return files, files.addLibrariesOf(program)
}

// addLibrariesOf adds a program's loader, and the libraries that this loader finds for it. A static program has neither.
func (t tree) addLibrariesOf(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	loader, err := loaderOf(file)
	if err != nil {
		return fmt.Errorf("%s is not a compiled Linux program: %w", program, err)
	}
	if loader == "" {
		return nil
	}
	// A library may be named relative to the program's real place. One that has been replaced has only its descriptor.
	path, err := filepath.EvalSymlinks(program)
	if err != nil {
		path = "/proc/self/fd/3"
	}
	list := exec.CommandContext(context.Background(), loader, "--list", path)
	list.ExtraFiles = []*os.File{file}
	output, err := list.CombinedOutput()
	if err != nil {
		return fmt.Errorf("listing the libraries of %s: %w: %s", program, err, strings.TrimSpace(string(output)))
	}
	t[loader] = loader
	for _, match := range resolvedLibrary.FindAllStringSubmatch(string(output), -1) {
		t[libDir+"/"+match[1]] = match[2]
	}
	return nil
}

func loaderOf(program io.ReaderAt) (string, error) {
	file, err := elf.NewFile(program)
	if err != nil {
		return "", err
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}
