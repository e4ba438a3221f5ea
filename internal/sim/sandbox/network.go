package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Network is a network namespace without a name. It and its links end once it is closed and no process is in it.
// A nil Network is this process's own.
type Network struct{ file *os.File }

// NewNetwork returns a network that has only loopback.
func NewNetwork() (*Network, error) {
	file, err := newNamespace()
	if err != nil {
		return nil, fmt.Errorf("making a network namespace: %w", err)
	}
	n := &Network{file: file}
	if err := n.IP("link set lo up"); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Close lets go of the namespace.
func (n *Network) Close() error { return n.file.Close() }

// Path names the namespace to other programs, for as long as it is open.
func (n *Network) Path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), n.file.Fd()) }

// do calls f on a thread that is in the namespace. Goroutines that f starts are not.
func (n *Network) do(f func() error) error {
	if n == nil {
		return f()
	}
	return inNamespace(n.file, f)
}

// IP runs commands of ip(8) in the namespace, up to the first that fails.
func (n *Network) IP(commands ...string) error {
	return n.Feed(strings.Join(commands, "\n")+"\n", "ip", "-batch", "-")
}

// Feed runs a program in the namespace, with the input.
func (n *Network) Feed(input, program string, args ...string) error {
	var output bytes.Buffer
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &output
	if err := n.do(cmd.Run); err != nil {
		return fmt.Errorf("%s, given %q: %w: %s", program, input, err, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}

// Sysctl sets one of the namespace's own settings, named by its path under /proc/sys/net.
func (n *Network) Sysctl(path, value string) error {
	return n.do(func() error { return os.WriteFile("/proc/sys/net/"+path, []byte(value), 0o644) })
}

// Dial opens a TCP connection from the namespace.
func (n *Network) Dial(ctx context.Context, address netip.AddrPort) (conn net.Conn, err error) {
	dialer := net.Dialer{Timeout: 10 * time.Second}
	err = n.do(func() error { conn, err = dialer.DialContext(ctx, "tcp", address.String()); return err })
	return conn, err
}

// Listen takes TCP connections in the namespace.
func (n *Network) Listen(ctx context.Context, address string) (listener net.Listener, err error) {
	err = n.do(func() error { listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address); return err })
	return listener, err
}
