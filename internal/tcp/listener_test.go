package tcp

import (
	"io"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneNetworkCannotHoldEveryConnection(t *testing.T) {
	listener := LimitCallers(nil).(*fairListener)
	caller := func(i int) netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, byte(i)}) }
	for i := range maxConnectionsPerNetwork {
		require.True(t, listener.admit(caller(i)))
	}
	assert.False(t, listener.admit(caller(0)))
	assert.True(t, listener.admit(netip.MustParseAddr("127.0.1.1")))
	listener.release(caller(1))
	assert.True(t, listener.admit(caller(0)))
}

func TestACallerThatStopsReadingLosesItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		conn := &countedConn{Conn: near, release: func() {}}
		go func() {
			for range 3 {
				time.Sleep(stallTimeout / 2)
				_, _ = far.Read(make([]byte, 1))
			}
		}()
		for range 3 {
			_, err := conn.Write([]byte{0})
			require.NoError(t, err, "a slow caller keeps it")
		}
		_, err := conn.Write([]byte{0})
		assert.ErrorIs(t, err, io.ErrClosedPipe)
	})
}
