package setup

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
)

// The answers about add-ons.
const (
	InstallAddons = "install"
	SkipAddons    = "skip"
)

// sources says where a site's charts and images come from. What the request leaves out stays as it is.
func (r Request) sources(spec *v1alpha1.ProxmoxSiteSpec) (err error) {
	switch r.Addons {
	case "":
	case InstallAddons, SkipAddons:
		spec.Addons.Skip = r.Addons == SkipAddons
	default:
		return fmt.Errorf("--addons: %q is neither %s nor %s", r.Addons, InstallAddons, SkipAddons)
	}
	switch {
	case r.ChartRepository == "":
	case r.ChartRepository == none:
		spec.Addons.ChartRepository = ""
	case isURL(r.ChartRepository, "https", "http", "oci"):
		spec.Addons.ChartRepository = r.ChartRepository
	default:
		return errors.New("--chart-repository: give an https, http or oci URL without credentials, or none")
	}
	if r.RegistryMirrors != "" {
		spec.RegistryMirrors, err = parseMirrors(r.RegistryMirrors)
	}
	return err
}

// parseMirrors reads registry=URL pairs. A registry that is named again gets a further endpoint.
func parseMirrors(text string) (map[string]v1alpha1.RegistryMirror, error) {
	mirrors := map[string]v1alpha1.RegistryMirror{}
	if text == none {
		return mirrors, nil
	}
	for i, pair := range strings.Split(text, ",") {
		registry, endpoint, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if registry == "" || !isURL(endpoint, "https", "http") {
			// The URL may hold a password, so it is not quoted.
			return nil, fmt.Errorf("--registry-mirrors: entry %d is not registry=URL, with an https or http URL without credentials", i+1)
		}
		mirrors[registry] = v1alpha1.RegistryMirror{Endpoints: append(mirrors[registry].Endpoints, endpoint)}
	}
	return mirrors, nil
}

func isURL(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && u.User == nil && slices.Contains(schemes, u.Scheme)
}
