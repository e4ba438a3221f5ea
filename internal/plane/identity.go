package plane

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/state"
)

// Ports are drawn from below the range that the kernel hands to outgoing connections, so they stay free between runs.
const (
	firstPort, portCount = 20000, 10000
	portAttempts         = 10
)

func randomPort() int { return firstPort + rand.IntN(portCount) }

// identity is what a plane keeps from one run to the next, so that copies of its kubeconfig keep working.
type identity struct {
	CACert            string `json:"caCert"`
	CAKey             string `json:"caKey"`
	ServiceAccountKey string `json:"serviceAccountKey"`
	APIPort           int    `json:"apiPort"`
	// WebhookPort is part of Cluster API's CRDs, and each change to a CRD makes the API server rebuild its storage.
	WebhookPort int `json:"webhookPort"`
	// HasData is set once the API has served. A plane that then came up empty would have forgotten every VM.
	HasData bool `json:"hasData"`

	path string
	ca   *pki.CA
}

// IdentityFile is the file with a plane's keys and ports.
func IdentityFile(dir *state.Dir) string { return filepath.Join(dir.Plane(), "identity.json") }

// MovePorts gives a restored plane ports of its own. It has the original's keys, so on the original's machine neither
// could tell the other's API from its own.
func MovePorts(dir *state.Dir) error {
	id, err := loadIdentity(dir)
	if err != nil {
		return err
	}
	old := []int{id.APIPort, id.WebhookPort}
	for slices.Contains(old, id.APIPort) || slices.Contains(old, id.WebhookPort) {
		id.APIPort, id.WebhookPort = randomPort(), randomPort()
	}
	return id.save()
}

func loadIdentity(dir *state.Dir) (*identity, error) {
	id := &identity{path: IdentityFile(dir)}
	data, err := os.ReadFile(id.path)
	if errors.Is(err, fs.ErrNotExist) {
		return id, id.create(dir)
	}
	if err == nil {
		err = json.Unmarshal(data, id)
	}
	if err == nil {
		id.ca, err = pki.ParseCA(pki.KeyPair{Cert: []byte(id.CACert), Key: []byte(id.CAKey)})
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w); restore it from a backup", id.path, err)
	}
	return id, nil
}

func (id *identity) create(dir *state.Dir) error {
	found, err := kubeproc.HasData(APIDir(dir))
	if err != nil {
		return err
	}
	if found {
		return fmt.Errorf("%s is missing, and the data beside it belongs to its keys; restore it from a backup", id.path)
	}
	if id.ca, err = pki.NewCA("moorage", time.Now()); err != nil {
		return err
	}
	key, err := pki.NewKey()
	if err != nil {
		return err
	}
	id.CACert, id.CAKey, id.ServiceAccountKey = string(id.ca.Cert), string(id.ca.Key), string(key)
	id.APIPort, id.WebhookPort = randomPort(), randomPort()
	return id.save()
}

func (id *identity) save() error {
	data, err := json.MarshalIndent(id, "", "  ")
	if err != nil {
		return err
	}
	return safefile.Write(id.path, append(data, '\n'))
}
