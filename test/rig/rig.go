// Package rig drives the moorage binary as a user would. A package that uses it needs:
//
//	func TestMain(m *testing.M) { rig.Main(m) }
package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
)

var binDir string

// install is a plain `go install`, so every test also shows that such a binary is complete. Symbols only slow the link.
var install = sync.OnceValue(func() error {
	cmd := exec.CommandContext(context.Background(), "go", "install", "-ldflags=-s", "moorage.dev/moorage/cmd/moorage")
	cmd.Env = append(os.Environ(), "GOBIN="+binDir)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go install: %w\n%s", err, output)
	}
	return nil
})

// Main runs a package's tests, and removes the binary after them.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "moorage-bin"); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}
