// Package nodetest runs the real node plugin on loop devices, with a directory that stands in for SCSI's part of sysfs.
package nodetest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"

	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/csinode"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/testkit"
)

// Node is a machine with the plugin running.
type Node struct {
	spec.NodeClient
	// Registration is the socket that a kubelet would find, and Endpoint the one that it is told about.
	Registration registration.RegistrationClient
	Endpoint     string
	// Dir is the kubelet's. Whatever is still mounted under it is unmounted when the test ends.
	Dir string
	// Ended gets the plugin's result.
	Ended chan error

	sys   string
	mu    sync.Mutex
	loops map[string]*os.File
}

// Start runs the plugin in a machine with the given SMBIOS UUID.
func Start(t *testing.T, uuid string) *Node {
	t.Helper()
	testkit.Root(t)
	if _, err := os.Stat("/dev/loop-control"); err != nil {
		testkit.Missing(t, "this test needs loop devices: %v", err)
	}
	for _, program := range csinode.Programs() {
		testkit.Program(t, program)
	}
	dir, err := os.MkdirTemp("", "node") // A socket's path must be short.
	require.NoError(t, err)
	n := &Node{Dir: dir, Ended: make(chan error, 1), sys: t.TempDir(), loops: map[string]*os.File{}}
	require.NoError(t, write(filepath.Join(n.sys, "class/dmi/id/product_uuid"), uuid+"\n"))
	require.NoError(t, os.Mkdir(filepath.Join(n.sys, "block"), 0o755))

	go func() {
		defer close(n.Ended)
		n.Ended <- csinode.Serve(t.Context(), csinode.Options{KubeletDir: dir, SysRoot: n.sys, Version: "test"})
	}()
	t.Cleanup(func() {
		assert.NoError(t, <-n.Ended)
		assert.NoError(t, n.clean())
	})
	socket := filepath.Join(dir, "plugins_registry", csi.DriverName+"-reg.sock")
	testkit.Eventually(t, func() error { _, err := os.Stat(socket); return err })
	n.Registration = registration.NewRegistrationClient(dial(t, socket))
	info, err := n.Registration.GetInfo(context.Background(), &registration.InfoRequest{}, grpc.WaitForReady(true))
	require.NoError(t, err)
	n.Endpoint, n.NodeClient = info.GetEndpoint(), spec.NewNodeClient(dial(t, info.GetEndpoint()))
	return n
}

func dial(t *testing.T, socket string) *grpc.ClientConn {
	connection, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	return connection
}

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600))
}

// Plug makes a file appear as a disk, and returns its device. Plugging it again shows its new size.
func (n *Node) Plug(file, wwn string) (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if loop := n.loops[file]; loop != nil {
		return loop.Name(), unix.IoctlSetInt(int(loop.Fd()), unix.LOOP_SET_CAPACITY, 0)
	}
	loop, err := sandbox.OpenLoop(file)
	if err != nil {
		return "", err
	}
	n.loops[file] = loop
	return loop.Name(), errors.Join(
		write(n.Attribute(loop.Name(), "rescan"), ""),
		write(n.Attribute(loop.Name(), "wwid"), "naa."+strings.TrimPrefix(wwn, "0x")+"\n"))
}

// Attribute returns the path of a disk's wwid or rescan.
func (n *Node) Attribute(device, name string) string {
	return filepath.Join(n.sys, "block", filepath.Base(device), "device", name)
}

// Unplug takes a file's disk away, if it is there.
func (n *Node) Unplug(file string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	loop := n.loops[file]
	if loop == nil {
		return nil
	}
	delete(n.loops, file)
	return errors.Join(os.RemoveAll(filepath.Join(n.sys, "block", filepath.Base(loop.Name()))), loop.Close())
}

// Mounts lists what is mounted under Dir, as the lines of /proc/self/mounts.
func (n *Node) Mounts() []string {
	table, _ := os.ReadFile("/proc/self/mounts")
	var lines []string
	for line := range strings.Lines(string(table)) {
		if strings.Contains(line, " "+n.Dir+"/") {
			lines = append(lines, line)
		}
	}
	return lines
}

func (n *Node) clean() error {
	for _, line := range n.Mounts() {
		if err := unix.Unmount(strings.Fields(line)[1], unix.MNT_DETACH); err != nil {
			return err
		}
	}
	for _, loop := range n.loops {
		_ = loop.Close()
	}
	return os.RemoveAll(n.Dir)
}
