package talos

import (
	"net"
	"net/netip"
	"sync"
)

const (
	maxConnections          = 4096
	maxConnectionsPerCaller = 64
)

// fairListener drops connections past the limits, so that one tenant's guest
// cannot use up the port that all clusters share. Workers retry.
type fairListener struct {
	net.Listener

	mu    sync.Mutex
	total int
	open  map[netip.Addr]int
}

// LimitCallers bounds the connections to a port that the workers of all clusters share.
func LimitCallers(listener net.Listener) net.Listener { return newFairListener(listener) }

func newFairListener(listener net.Listener) *fairListener {
	return &fairListener{Listener: listener, open: map[netip.Addr]int{}}
}

func (l *fairListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if caller := addressOf(conn.RemoteAddr()); l.admit(caller) {
			return &countedConn{Conn: conn, release: sync.OnceFunc(func() { l.release(caller) })}, nil
		}
		_ = conn.Close()
	}
}

func (l *fairListener) admit(caller netip.Addr) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.total >= maxConnections || l.open[caller] >= maxConnectionsPerCaller {
		return false
	}
	l.total++
	l.open[caller]++
	return true
}

func (l *fairListener) release(caller netip.Addr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	if l.open[caller]--; l.open[caller] == 0 {
		delete(l.open, caller)
	}
}

type countedConn struct {
	net.Conn
	release func()
}

func (c *countedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

func addressOf(caller net.Addr) netip.Addr {
	tcp, _ := caller.(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap().WithZone("")
}
