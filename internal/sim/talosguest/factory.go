package talosguest

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// DebianImagePath is where Factory serves a stand-in for Debian's cloud image.
const DebianImagePath = "/debian/genericcloud-amd64.raw"

// hasAgent lists the schematics that the factory knows.
var hasAgent = map[string]bool{
	"ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515": true,
	"376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba": false,
}

var imagePath = regexp.MustCompile(`^/image/([0-9a-f]{64})/v?(1\.\d{1,3}\.\d{1,3}(?:-[a-z]{1,8}\.\d{1,3})?)/([a-z-]{1,20})-amd64\.raw(\.xz|\.zst|\.gz)?$`)

// Factory returns a stand-in for Talos's Image Factory. It serves simulated
// disks, the same bytes every time, at
// /image/SCHEMATIC/VERSION/PLATFORM-amd64.raw, plain or with .xz, .zst or .gz.
// It knows two schematics: Cozystack's default, with the guest agent, and the empty one.
func Factory() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /image/", serveImage)
	mux.HandleFunc("GET "+DebianImagePath, func(w http.ResponseWriter, r *http.Request) { serveBytes(w, r, markedDisk(debianMarker)) })
	return mux
}

func serveImage(w http.ResponseWriter, r *http.Request) {
	parts := imagePath.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		http.NotFound(w, r)
		return
	}
	agent, known := hasAgent[parts[1]]
	if !known {
		http.Error(w, "schematic not found", http.StatusNotFound)
		return
	}
	body, err := compress(image{platform: parts[3], version: "v" + parts[2], agent: agent}.disk(), parts[4])
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	serveBytes(w, r, body)
}

func serveBytes(w http.ResponseWriter, r *http.Request, body []byte) {
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

func compress(disk []byte, extension string) ([]byte, error) {
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch extension {
	case ".xz":
		w, err = xz.WriterConfig{DictCap: 64 << 10}.NewWriter(&out)
	case ".zst":
		w, err = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1))
	case ".gz":
		w = gzip.NewWriter(&out)
	default:
		return disk, nil
	}
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(disk); err != nil {
		return nil, err
	}
	err = w.Close()
	return out.Bytes(), err
}
