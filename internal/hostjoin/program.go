package hostjoin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"moorage.dev/moorage/internal/kubebin"
)

// maxSkew is how many minor versions a kubelet may be behind its API server.
const maxSkew = 3

// installKubelet returns no step if the host has the right kubelet already.
func installKubelet(ctx context.Context, server *version.Version, source string) ([]Step, error) {
	release := "v" + server.String()
	if source == "" {
		if installed, err := versionOf(ctx, kubeletProgram); err == nil && installed.EqualTo(server) {
			return nil, nil
		}
		return []Step{{Summary: "download kubelet " + release + " to " + kubeletProgram, Take: func(ctx context.Context) error {
			return replaceKubelet(func(path string) error {
				if err := (kubebin.Finder{}).DownloadKubelet(ctx, release, path); err != nil {
					return fmt.Errorf("%w; to use a copy of your own, pass --kubelet", err)
				}
				return nil
			})
		}}}, nil
	}
	given, err := versionOf(ctx, source)
	if err != nil {
		return nil, err
	}
	if !fits(given, server) {
		return nil, fmt.Errorf("%s is v%s, which an API server at %s does not support; use that version, or one up to %d minors older", source, given, release, maxSkew)
	}
	return []Step{{Summary: "copy " + source + " to " + kubeletProgram, Take: func(context.Context) error {
		program, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return replaceKubelet(func(path string) error { return os.WriteFile(path, program, 0o755) })
	}}}, nil
}

func fits(kubelet, server *version.Version) bool {
	return kubelet.Major() == server.Major() && kubelet.Minor() <= server.Minor() && kubelet.Minor()+maxSkew >= server.Minor()
}

func versionOf(ctx context.Context, program string) (*version.Version, error) {
	output, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("cannot run the kubelet %s: %w", program, err)
	}
	found, err := version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "))
	if err != nil {
		return nil, fmt.Errorf("%s is no kubelet: its version is %.60q", program, output)
	}
	return found, nil
}

// replaceKubelet renames, because a running program cannot be written to.
func replaceKubelet(write func(path string) error) error {
	const staged = kubeletProgram + ".new"
	if err := os.MkdirAll(dataDir, 0o711); err != nil {
		return err
	}
	if err := os.RemoveAll(staged); err != nil {
		return err
	}
	if err := write(staged); err != nil {
		return err
	}
	return os.Rename(staged, kubeletProgram)
}
