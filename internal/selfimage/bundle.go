package selfimage

import (
	"fmt"
	"io"
	"os"
	"runtime"
)

// bundleLoader is where a bundle has the loader of a program that needs one.
const bundleLoader = libDir + "/loader"

// Bundle is a tar archive of the running program, at Entrypoint, with the libraries that it loads. It runs on a Linux
// machine whose own libraries are older.
type Bundle struct {
	// Digest is the archive's SHA-256, in hexadecimal.
	Digest string
	layer  *layer
}

// NewBundle returns a bundle that must be closed. It takes room in spoolDir, as a file without a name.
func NewBundle(spoolDir string) (*Bundle, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("a %s program cannot run in a guest; run Moorage on Linux", runtime.GOOS)
	}
	files := tree{Entrypoint: runningProgram}
	if err := files.addLibrariesOf(runningProgram); err != nil {
		return nil, err
	}
	program, err := os.Open(runningProgram)
	if err != nil {
		return nil, err
	}
	defer func() { _ = program.Close() }()
	if loader, _ := loaderOf(program); loader != "" { // It has just been read without an error.
		files[bundleLoader] = loader
	}
	l, err := newLayer(spoolDir, files)
	if err != nil {
		return nil, err
	}
	return &Bundle{Digest: l.digest.Hex, layer: l}, nil
}

// Content returns a reader of its own.
func (b *Bundle) Content() *io.SectionReader { return b.layer.content() }

// Close frees the archive's space.
func (b *Bundle) Close() error { return b.layer.file.Close() }
