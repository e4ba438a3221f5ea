// Package backup writes the embedded plane and its tenants' control planes to an archive, and brings them back.
// docs/backup.md describes the format, which every later release must read.
package backup

import (
	"errors"
	"fmt"
	"regexp"
	"time"
)

const (
	format = 1
	// The header is the first member of an archive, and the checksums the last.
	headerName, sumsName = "moorage-backup.json", "SHA256SUMS"

	planeDir, clustersDir = "plane/api", "clusters"
	identityName          = "plane/identity.json"
	snapshotName          = "etcd.db"

	maxClusters      = 2000
	maxSnapshotBytes = 16 << 30
	maxFileBytes     = 64 << 10
	maxWindowBytes   = 128 << 20
	// maxPaddingBytes bounds what may follow the last member.
	maxPaddingBytes = 1 << 20

	ageMagic  = "age-encryption.org/"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// memberName matches all that may lie between the header and the checksums. No name can lead out of a directory.
var memberName = regexp.MustCompile(`^(plane/identity\.json|plane/api/(version|etcd\.db)|clusters/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/(owner|version|confined|etcd\.db))$`)

// ErrEncrypted means that an archive was given without a key.
var ErrEncrypted = errors.New("it is encrypted")

// Header says what an archive is.
type Header struct {
	Format    int       `json:"format"`
	CreatedAt time.Time `json:"createdAt"`
	// Release is the Moorage that wrote it.
	Release string `json:"release"`
	// Cluster is the namespace/name of the one control plane in an archive that has no management plane.
	Cluster string `json:"cluster,omitempty"`
}

// sumLine is as sha256sum prints it.
func sumLine(sum []byte, name string) string { return fmt.Sprintf("%x  %s\n", sum, name) }
