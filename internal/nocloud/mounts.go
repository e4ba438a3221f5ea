package nocloud

import (
	_ "embed"
	"fmt"
	"regexp"
)

//go:embed mounts.sh
var mountScript string

// plainWord needs no quoting in a shell or in fstab.
var plainWord = regexp.MustCompile(`^[a-zA-Z0-9_./-]+$`)

// Mount is a virtio disk, by its serial number, and where its file system belongs.
type Mount struct{ Serial, Path string }

// vendorData is a script and no cloud-config, whose keys the user data would replace. Nor would cloud-init's own
// fs_setup do: for a disk without partitions it does not look for data before it formats.
func vendorData(mounts []Mount) ([]byte, error) {
	script := []byte("#cloud-boothook\n" + mountScript)
	for _, m := range mounts {
		if !plainWord.MatchString(m.Serial) || !plainWord.MatchString(m.Path) || m.Path[0] != '/' {
			return nil, fmt.Errorf("disk %q cannot be mounted at %q; use an absolute path of letters, digits, dots, dashes and underscores", m.Serial, m.Path)
		}
		script = fmt.Appendf(script, "attach /dev/disk/by-id/virtio-%s %s\n", m.Serial, m.Path)
	}
	return script, nil
}
