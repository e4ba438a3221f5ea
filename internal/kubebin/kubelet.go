package kubebin

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
)

// DownloadKubelet writes the kubelet of an exact version to a new file, checked against the published checksum.
func (f Finder) DownloadKubelet(ctx context.Context, version, path string) error {
	if !exactPattern.MatchString(version) {
		return fmt.Errorf("%.40q is not a release of Kubernetes", version)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	base := strings.TrimSuffix(cmp.Or(f.ReleaseURL, officialReleases), "/")
	return downloadVerified(ctx, strings.Join([]string{base, version, "bin", "linux", runtime.GOARCH, "kubelet"}, "/"), path)
}
