package kubeproc

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"moorage.dev/moorage/internal/safefile"
)

const (
	authenticationFlag   = "--authentication-config="
	authenticationPrefix = "pki/authentication-"
)

// AuthenticationFlag names a file after its content, so that a change restarts the API server and can be taken back.
func AuthenticationFlag(content string) string {
	return authenticationFlag + authenticationFile(content)
}

func authenticationFile(content string) string {
	return fmt.Sprintf("%s%.8x.yaml", authenticationPrefix, sha256.Sum256([]byte(content)))
}

// writeAuthentication leaves the one file that the flags name. After a rejected change, that is an earlier one.
func (c *Config) writeAuthentication() error {
	if c.Authentication != "" {
		if err := safefile.Keep(c.path(authenticationFile(c.Authentication)), []byte(c.Authentication)); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(c.path("pki"))
	for _, entry := range entries {
		name := "pki/" + entry.Name()
		if ours, _ := filepath.Match(authenticationPrefix+"*.yaml", name); ours && !slices.Contains(c.APIServerFlags, authenticationFlag+name) {
			if err := os.Remove(c.path(name)); err != nil {
				return err
			}
		}
	}
	return err
}
