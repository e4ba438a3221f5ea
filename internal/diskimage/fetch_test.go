package diskimage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

func rawDisk() []byte {
	return patched(patched(make([]byte, 1<<20), 510, "\x55\xaa"), 700_000, "data")
}

func patched(data []byte, offset int, with string) []byte {
	data = slices.Clone(data)
	copy(data[offset:], with)
	return data
}

func qcow2Disk(t testing.TB) []byte {
	t.Helper()
	header, err := binary.Append(nil, binary.BigEndian, qcow2Header{Magic: [4]byte([]byte(qcow2Magic)), Version: 3, Size: 1 << 30})
	require.NoError(t, err)
	return append(header, zeroCluster[:]...)
}

func vmdkDisk(sectors uint64, descriptor string) []byte {
	header := binary.LittleEndian.AppendUint64([]byte("KDMV\x01\x00\x00\x00\x00\x00\x00\x00"), sectors)
	return patched(patched(patched(zeroCluster[:], 0, string(header)), 28, "\x01"), sectorSize, descriptor)
}

func compress(t testing.TB, format string, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	var err error
	switch format {
	case "xz":
		w, err = xz.NewWriter(&out)
	case "zstd":
		w, err = zstd.NewWriter(&out)
	}
	require.NoError(t, err)
	_, err = w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func tarGz(t testing.TB, files ...[]byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i, content := range files {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: "file" + strconv.Itoa(i), Size: int64(len(content))}))
		_, err := w.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return compress(t, "gzip", out.Bytes())
}

func serveFunc(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//user:hunter2@", 1) + "/disk.img?signature=hunter2"
}

func serve(t *testing.T, content []byte) string {
	t.Helper()
	return serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// fetchOK fetches and checks what holds for every image.
func fetchOK(t *testing.T, published []byte) (*Image, []byte) {
	t.Helper()
	dir := t.TempDir()
	var progress [2]int64
	image, err := Fetch(t.Context(), Request{
		URL: serve(t, published), SHA256: strings.ToUpper(sum(published)), Dir: dir,
		Progress: func(read, total int64) { progress = [2]int64{read, total} },
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, image.Close()) })

	content, err := io.ReadAll(image.Content)
	require.NoError(t, err)
	assert.Equal(t, sum(published), image.SourceSHA256)
	assert.Equal(t, sum(content), image.ContentSHA256)
	assert.Equal(t, [2]int64{int64(len(published)), int64(len(published))}, progress)
	names, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, names)
	return image, content
}

func TestRawDiskBecomesSparseQCOW2(t *testing.T) {
	disk := rawDisk()
	for name, published := range map[string][]byte{
		"plain": disk, "xz": compress(t, "xz", disk), "zstd": compress(t, "zstd", disk), "gzip": compress(t, "gzip", disk),
		"tar.gz": tarGz(t, []byte("README"), disk),
	} {
		t.Run(name, func(t *testing.T) {
			image, content := fetchOK(t, published)
			assert.Equal(t, QCOW2, image.Format)
			assert.EqualValues(t, len(disk), image.VirtualSize)
			assert.Less(t, len(content), len(disk)/2)
			assert.True(t, bytes.Equal(disk, readQCOW2(t, image.Content)))
		})
	}
}

func TestOtherFormatsAreKept(t *testing.T) {
	for format, disk := range map[string][]byte{QCOW2: qcow2Disk(t), VMDK: vmdkDisk(1<<21, `createType="streamOptimized"`)} {
		for _, published := range [][]byte{disk, compress(t, "zstd", disk)} {
			image, content := fetchOK(t, published)
			assert.Equal(t, format, image.Format)
			assert.EqualValues(t, 1<<30, image.VirtualSize)
			assert.True(t, bytes.Equal(disk, content))
		}
	}
}

func TestWhatIsNoUsableDiskIsRefused(t *testing.T) {
	disk, qcow2 := rawDisk(), qcow2Disk(t)
	halved := func(b []byte) []byte { return b[:len(b)/2] }
	archive := tarGz(t, disk)
	for name, c := range map[string]struct {
		published []byte
		want      string
	}{
		"empty":             {nil, "is empty"},
		"empty inside":      {compress(t, "gzip", nil), "is empty"},
		"login page":        {[]byte("\xef\xbb\xbf\r\n<!DOCTYPE html><p>Sign in"), "HTML"},
		"JSON":              {[]byte(`{"error":"no"}`), "not a disk"},
		"ISO":               {patched(disk, 32769, "CD001"), "ISO image"},
		"VHDX":              {patched(disk, 0, "vhdxfile"), "VHDX"},
		"compressed twice":  {compress(t, "gzip", compress(t, "zstd", disk)), "inside its outer packing"},
		"qcow2 backing":     {patched(qcow2, 15, "\x68"), "backing file"},
		"qcow2 data file":   {patched(qcow2, 79, "\x04"), "data file"},
		"qcow2 encrypted":   {patched(qcow2, 35, "\x02"), "encrypted"},
		"qcow2 huge":        {patched(qcow2, 24, "\xff"), "limit of 64 GiB"},
		"qcow2 stub":        {qcow2[:20], "cut short"},
		"vmdk parent":       {vmdkDisk(8, "createType=\"monolithicSparse\"\nparentFileNameHint=\"base.vmdk\""), "backing file"},
		"vmdk extents":      {vmdkDisk(0, `createType="monolithicSparse"`), "data file"},
		"vmdk flat":         {vmdkDisk(8, `createType="monolithicFlat"`), "data file"},
		"vmdk descriptor":   {patched(disk, 0, "# Disk DescriptorFile\n"), "other files"},
		"vmdk huge":         {vmdkDisk(1<<55, `createType="monolithicSparse"`), "limit of 64 GiB"},
		"two disks":         {tarGz(t, disk, disk), `both "file0" and "file1"`},
		"no disk":           {tarGz(t, []byte("README")), "holds no disk"},
		"corrupt archive":   {patched(archive, len(archive)-8, "\x00\x00\x00\x00"), "checksum"},
		"truncated xz":      {halved(compress(t, "xz", disk)), "EOF"},
		"truncated gzip":    {halved(compress(t, "gzip", disk)), "EOF"},
		"truncated zstd":    {halved(compress(t, "zstd", disk)), "EOF"},
		"greedy dictionary": {patched(compress(t, "xz", disk), 16, "\x28"), "dictionary is larger"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Fetch(t.Context(), Request{URL: serve(t, c.published)})
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

// Without a checksum, only the decompressor can tell that a published file is incomplete.
func TestNoTruncationGoesUnnoticed(t *testing.T) {
	f := fetcher{maxSize: sizeLimit}
	for _, format := range []string{"xz", "zstd", "gzip"} {
		whole := compress(t, format, rawDisk()[:2*clusterSize])
		for size := range len(whole) {
			err := f.unpack(t.Context(), &Image{file: scratch(t)}, bytes.NewReader(whole[:size]))
			assert.Error(t, err, "%d of %d bytes of %s", size, len(whole), format)
		}
	}
}

func TestWrongChecksum(t *testing.T) {
	_, err := Fetch(t.Context(), Request{URL: serve(t, rawDisk()), SHA256: sum(nil)})
	var mismatch *ChecksumError
	require.ErrorAs(t, err, &mismatch)
	assert.Equal(t, ChecksumError{Want: sum(nil), Got: sum(rawDisk())}, *mismatch)

	_, err = Fetch(t.Context(), Request{URL: serve(t, rawDisk()), SHA256: "abcd"})
	assert.ErrorContains(t, err, "64 hex digits")
}

func TestChecksumIsOfThePublishedBytes(t *testing.T) {
	published := compress(t, "gzip", rawDisk())
	image, err := Fetch(t.Context(), Request{SHA256: sum(published), URL: serveFunc(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(published)
	})})
	require.NoError(t, err)
	require.NoError(t, image.Close())
}

func TestSizeLimit(t *testing.T) {
	disk := rawDisk()
	for _, published := range [][]byte{disk, compress(t, "zstd", disk), tarGz(t, disk)} {
		_, err := fetcher{maxSize: int64(len(disk)) - 1, stall: time.Minute}.fetch(t.Context(), Request{URL: serve(t, published)})
		assert.ErrorContains(t, err, "larger than the limit")
	}
}

func TestServerFailures(t *testing.T) {
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found": http.NotFound,
		"10 redirects":  redirect("/again?signature=hunter2"),
		"invalid URL":   redirect("/%zz?signature=hunter2"),
		"broke off after 512 bytes": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1024")
			_, _ = w.Write(make([]byte, 512))
		},
	} {
		_, err := Fetch(t.Context(), Request{URL: serveFunc(t, handler)})
		require.ErrorContains(t, err, want)
		assert.Contains(t, err.Error(), "/disk.img")
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for _, url := range []string{"file:///disk.img", "http://user:hunter2@[", ""} {
		_, err := Fetch(t.Context(), Request{URL: url})
		assert.EqualError(t, err, "the image's URL is not a valid http or https URL")
	}
}

func TestSilentServer(t *testing.T) {
	for _, sent := range []int{0, 1 << 20} {
		url := serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
			if sent > 0 {
				_, _ = w.Write(make([]byte, sent))
			}
			<-r.Context().Done()
		})
		_, err := fetcher{maxSize: sizeLimit, stall: 200 * time.Millisecond}.fetch(t.Context(), Request{URL: url})
		assert.ErrorContains(t, err, "sent nothing for 200ms")
	}
}

func TestCancellationStopsUnpacking(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Fetch(ctx, Request{URL: serve(t, compress(t, "zstd", rawDisk())), Progress: func(int64, int64) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}

func FuzzHeaders(f *testing.F) {
	f.Add(qcow2Disk(f)[:200])
	f.Add(vmdkDisk(8, `createType="monolithicSparse"`)[:1024])
	f.Add(compress(f, "xz", []byte("disk")))
	f.Fuzz(func(t *testing.T, head []byte) {
		require.GreaterOrEqual(t, xzWindow(head), int64(0))
		if format, size, err := identify(stream{head: head}); err == nil {
			require.Equal(t, format == raw, size == 0)
		}
	})
}
