package sim

import (
	"crypto/sha1"
	"fmt"
	"maps"
)

// digestOf stands for the checksum of a configuration file.
func digestOf(config ...any) string { return fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, config...))) }

// checkDigest refuses a change if the parameter holds the digest of another version.
func (c *call) checkDigest(param, current string) error {
	if sent := c.params[param]; sent != "" && sent != current {
		return failf("detected modified configuration - file changed by other user? Try again.")
	}
	return nil
}

// unmodified is checkDigest for a guest.
func (c *call) unmodified(param string) func(*guest) error {
	return func(g *guest) error { return c.checkDigest(param, g.digest()) }
}

// sameDigest is unmodified in the words of a VM's config and resize calls.
func (c *call) sameDigest(g *guest) error {
	if digest := c.params["digest"]; digest != "" && digest != g.digest() {
		return failf("checksum mismatch (file change by other user?)")
	}
	return nil
}

var editing = schema{"delete": text, "digest": text.upTo(64)}

// edited applies a call's settings and deletions to a copy of a config entry.
func (c *call) edited(entry values, digest string) (values, error) {
	if err := c.checkDigest("digest", digest); err != nil {
		return nil, err
	}
	next := values{}
	maps.Copy(next, entry)
	maps.Copy(next, c.params)
	for _, key := range append(c.params.list("delete"), "delete", "digest") {
		delete(next, key)
	}
	return next, nil
}
