package controlplane

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/safefile"
)

const rejectionFile = "rejected.json"

// rejection is a choice of binaries and flags that did not start. Trying it again would take the cluster down each
// time, so it is kept on disk, where Moorage's next start finds it too. The rest of the spec goes on being applied.
type rejection struct {
	Fingerprint string `json:"fingerprint"`
	Reason      string `json:"reason"`
	Message     string `json:"message"`
	// Binaries and Flags are what the API server runs with instead.
	Binaries kubebin.Binaries `json:"binaries"`
	Flags    []string         `json:"flags"`
}

// choiceOf identifies the part of a configuration that a rejection is about.
func choiceOf(c kubeproc.Config) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", c.Binaries, c.APIServerFlags)))
}

// reject records that config's binaries and flags failed, unless the cause lies elsewhere, and that earlier's run in
// their place. It returns the problem to show.
func reject(config, earlier kubeproc.Config, failure error) error {
	r := rejection{choiceOf(config), condition.From(failure).Reason, failure.Error(), earlier.Binaries, earlier.APIServerFlags}
	if r.Fingerprint == choiceOf(earlier) || r.Reason == portInUseReason {
		return r.problem()
	}
	text, err := json.Marshal(r)
	if err == nil {
		err = safefile.Keep(filepath.Join(config.Dir, rejectionFile), text)
	}
	if err != nil {
		return err
	}
	return r.problem()
}

// rejected returns the rejection of these binaries and flags, and forgets that of any other.
func rejected(config kubeproc.Config) (*rejection, error) {
	path := filepath.Join(config.Dir, rejectionFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var r rejection
	if json.Unmarshal(text, &r) == nil && r.Fingerprint == choiceOf(config) {
		return &r, nil
	}
	return nil, os.Remove(path)
}

func (r *rejection) problem() error {
	return condition.Blocked(r.Reason, "%s; the cluster keeps its earlier settings until they are changed again", r.Message)
}
