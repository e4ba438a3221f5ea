// Package selfimage builds Moorage's container image from the running program, with no container engine, and serves it.
package selfimage

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	// Repository is the image's name in the registry that serves it.
	Repository = "moorage"
	// Entrypoint is where the image has the program.
	Entrypoint = binDir + "/moorage"

	binDir, libDir = "/usr/bin", "/usr/lib"
	// runningProgram is still this program after an upgrade has replaced its file.
	runningProgram = "/proc/self/exe"
)

// Options says what goes into the image.
type Options struct {
	// Executable defaults to the running program.
	Executable string
	// Programs are taken from this machine, with the libraries that they load.
	Programs []string
	// SpoolDir gets the layers, as files without a name.
	SpoolDir string
}

// Image is a built image. The same files give the same digest.
type Image struct {
	// Digest is the manifest's, as sha256:HEX.
	Digest string
	// Missing lists the programs that this machine does not have.
	Missing []string

	oci    v1.Image
	layers []*layer
}

// Build returns an image that must be closed.
func Build(options Options) (*Image, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("a %s program cannot run on a worker; push the image from a Linux machine, and name it in the site's spec.moorageImage", runtime.GOOS)
	}
	image := &Image{}
	if err := image.build(options); err != nil {
		return nil, fmt.Errorf("building Moorage's image: %w", errors.Join(err, image.Close()))
	}
	return image, nil
}

func (i *Image) build(options Options) error {
	self := cmp.Or(options.Executable, runningProgram)
	// The first layer outlasts an upgrade of Moorage, so workers pull it once.
	base := tree{}
	base.addAuthorities()
	if err := base.addLibrariesOf(self); err != nil {
		return err
	}
	for _, name := range options.Programs {
		path, found := lookPath(name)
		if !found {
			i.Missing = append(i.Missing, name)
			continue
		}
		base[binDir+"/"+name] = path
		if err := base.addLibrariesOf(path); err != nil {
			return err
		}
	}
	image, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{Entrypoint}, Env: []string{"PATH=" + binDir, LibraryPath, "GODEBUG=netdns=go"}},
	})
	if err != nil {
		return err
	}
	for _, files := range []tree{base, {Entrypoint: self}} {
		l, err := newLayer(options.SpoolDir, files)
		if err != nil {
			return err
		}
		i.layers = append(i.layers, l)
		if image, err = mutate.AppendLayers(image, l); err != nil {
			return err
		}
	}
	digest, err := image.Digest()
	i.oci, i.Digest = image, digest.String()
	return err
}

// Missing returns the programs that an image built on this machine would lack.
func Missing(programs []string) []string {
	return slices.DeleteFunc(slices.Clone(programs), func(name string) bool { _, found := lookPath(name); return found })
}

// lookPath also tries the directories that only root has on its PATH.
func lookPath(name string) (string, bool) {
	for _, candidate := range []string{name, "/usr/sbin/" + name, "/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

// Close frees the layers' space.
func (i *Image) Close() error {
	var errs []error
	for _, l := range i.layers {
		errs = append(errs, l.file.Close())
	}
	return errors.Join(errs...)
}
