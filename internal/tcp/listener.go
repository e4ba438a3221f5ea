package tcp

import (
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	maxConnections = 4096
	// A guest can take any address on its segment, so its /24 or /64 has a limit too. A cluster has none: before it is
	// authenticated, a caller can name any.
	maxConnectionsPerNetwork = 1024
	maxConnectionsPerCaller  = 64
	// stallTimeout is how long one write may wait for a caller that does not read.
	stallTimeout = 30 * time.Second
)

// fairListener drops connections past the limits, so that one tenant's guest
// cannot use up the port that all clusters share. Workers retry.
type fairListener struct {
	net.Listener

	mu    sync.Mutex
	total int
	open  map[netip.Prefix]int
}

// LimitCallers bounds the connections to a port that the workers of all clusters share, and closes those whose
// caller stops reading. The server must bound its own reads.
func LimitCallers(listener net.Listener) net.Listener {
	return &fairListener{Listener: listener, open: map[netip.Prefix]int{}}
}

func (l *fairListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if caller := AddressOf(conn.RemoteAddr()); l.admit(caller) {
			return &countedConn{Conn: conn, release: sync.OnceFunc(func() { l.release(caller) })}, nil
		}
		_ = conn.Close()
	}
}

// groupsOf returns the caller alone, and its network.
func groupsOf(caller netip.Addr) (alone, network netip.Prefix) {
	bits := 64
	if caller.Is4() {
		bits = 24
	}
	return netip.PrefixFrom(caller, caller.BitLen()), netip.PrefixFrom(caller, bits).Masked()
}

func (l *fairListener) admit(caller netip.Addr) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	alone, network := groupsOf(caller)
	if l.total >= maxConnections || l.open[network] >= maxConnectionsPerNetwork || l.open[alone] >= maxConnectionsPerCaller {
		return false
	}
	l.total++
	l.open[alone]++
	l.open[network]++
	return true
}

func (l *fairListener) release(caller netip.Addr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	alone, network := groupsOf(caller)
	for _, group := range []netip.Prefix{alone, network} {
		if l.open[group]--; l.open[group] == 0 {
			delete(l.open, group)
		}
	}
}

type countedConn struct {
	net.Conn
	release func()
}

// Write uses a timer, because the deadline is the server's to set.
func (c *countedConn) Write(data []byte) (int, error) {
	defer time.AfterFunc(stallTimeout, func() { _ = c.Close() }).Stop()
	return c.Conn.Write(data)
}

func (c *countedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// AddressOf returns the IP address of a connection's end, as IPv4 where it is one.
func AddressOf(caller net.Addr) netip.Addr {
	end, _ := caller.(*net.TCPAddr)
	return end.AddrPort().Addr().Unmap().WithZone("")
}
