package sim

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheStartOfALargeFileIsKept(t *testing.T) {
	for size, kept := range map[int64]int64{wholeDiskLimit: wholeDiskLimit, wholeDiskLimit + 1: headLength} {
		f, err := readFile(bytes.NewReader(bytes.Repeat([]byte{1}, int(size))), "a.raw", "")
		require.NoError(t, err)
		assert.Equal(t, kept, int64(len(f.head)))
		assert.Equal(t, roundUp(size, sectorSize), f.size)
	}
}

func TestAnImageWithABackingFileIsRefused(t *testing.T) {
	s := startSite(t, Options{Topology: withStorage(Storage{Name: "files", Type: "dir", Content: []string{"import"}})})
	image, err := os.ReadFile(transcripts + "/files/base.qcow2")
	require.NoError(t, err)
	binary.BigEndian.PutUint64(image[8:], 200)
	assert.ErrorContains(t, s.Upload("pve1", "files", "a.qcow2", bytes.NewReader(image)), "backing file not allowed")
	assert.Empty(t, s.Snapshot().Volumes)
}

func FuzzQcow2(f *testing.F) {
	image, err := os.ReadFile(transcripts + "/files/base.qcow2")
	require.NoError(f, err)
	f.Add(image[:112])
	f.Fuzz(func(t *testing.T, header []byte) {
		changed := bytes.Clone(image)
		copy(changed, header)
		var decoded file
		if decoded.decodeQcow2(bytes.NewReader(changed)) == "" {
			require.LessOrEqual(t, int64(len(decoded.head)), min(decoded.size, wholeDiskLimit))
		}
	})
}

// recordingTransport stands where the network would be, so that nothing is dialled.
type recordingTransport struct{ hosts *[]string }

func (r recordingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	*r.hosts = append(*r.hosts, req.URL.Host)
	return httptest.NewRecorder().Result(), nil
}

func TestDownloadsStayOnLoopback(t *testing.T) {
	var reached []string
	transport := loopbackOnly{recordingTransport{&reached}}
	for _, address := range []string{"192.0.2.1", "images.invalid", "127.0.0.1.invalid", "0.0.0.0", "127.0.0.1:80", "[::1]", "localhost"} {
		if response, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address, http.NoBody)); err == nil {
			_ = response.Body.Close()
		}
	}
	assert.Equal(t, []string{"127.0.0.1:80", "[::1]", "localhost"}, reached)
}
