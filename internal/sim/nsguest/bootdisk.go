package nsguest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"moorage.dev/moorage/internal/sim/talosguest"
)

// install lays out what init.sh expects. The disk of an earlier boot is kept.
func install(ctx context.Context, dir string, worker *talosguest.Worker) error {
	files := systemFiles(worker.Machine.UUID, "Simulated Talos")
	files["/etc/containerd/config.toml"] = containerdConfig
	maps.Copy(files, worker.Files)
	return makeDisk(ctx, dir, files, worker.DiskSize)
}

func systemFiles(machineID, system string) map[string]string {
	return map[string]string{
		"/etc/machine-id":    machineID + "\n",
		"/etc/os-release":    "PRETTY_NAME=\"" + system + ", in namespaces\"\n",
		"/etc/passwd":        "root:x:0:0::/:/bin/sh\n",
		"/etc/group":         "root:x:0:\n",
		"/etc/nsswitch.conf": "hosts: files dns\n",
	}
}

func makeDisk(ctx context.Context, dir string, files map[string]string, size int64) error {
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, "files", name), content, 0o644); err != nil {
			return err
		}
	}
	// The mount point is made last, so it shows that the disk is whole.
	root := filepath.Join(dir, "root")
	if _, err := os.Stat(root); err == nil {
		return nil
	}
	// Without a journal or inode tables, the file stays sparse.
	format := exec.CommandContext(ctx, "mkfs.ext4", "-qF", "-O", "^has_journal", "-E", "lazy_itable_init=1",
		filepath.Join(dir, "disk"), fmt.Sprintf("%dk", size>>10))
	if output, err := format.CombinedOutput(); err != nil {
		return fmt.Errorf("formatting the boot disk: %w: %s", err, output)
	}
	return os.Mkdir(root, 0o755)
}

func writeFile(path, content string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}
