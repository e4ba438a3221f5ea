package talosguest

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
)

const hostsDir = "/etc/cri/conf.d/hosts"

var registryName = regexp.MustCompile(`^(\*|[\w\[][\w.:\[\]-]*)$`)

type registries struct {
	Mirrors map[string]struct {
		Endpoints    []endpoint `yaml:"endpoints"`
		OverridePath bool       `yaml:"overridePath"`
		SkipFallback bool       `yaml:"skipFallback"`
	} `yaml:"mirrors"`
	// Config is by host and port, of a registry or of a mirror.
	Config map[string]struct {
		TLS struct {
			CA certificates `yaml:"ca"`
		} `yaml:"tls"`
	} `yaml:"config"`
}

// hostFiles returns containerd's hosts.toml for each registry, and the authorities that those name.
func (r registries) hostFiles() (map[string]string, error) {
	names := slices.Concat(slices.Collect(maps.Keys(r.Mirrors)), slices.Collect(maps.Keys(r.Config)))
	files := map[string]string{}
	for _, name := range names {
		if !registryName.MatchString(name) {
			return nil, fmt.Errorf("%q is not a registry's host", name)
		}
		dir := name
		if name == "*" {
			dir = "_default"
		}
		files[path.Join(hostsDir, dir, "hosts.toml")] = r.hostsTOML(name)
		if ca := r.Config[name].TLS.CA.pem; ca != "" {
			files[caPath(name)] = ca
		}
	}
	return files, nil
}

// hostsTOML lists the mirrors in order. containerd tries the file's top-level entry last, which is the registry itself
// unless it names another server.
func (r registries) hostsTOML(name string) string {
	mirror := r.Mirrors[name]
	last, others := r.trust(name), ""
	for i, endpoint := range mirror.Endpoints {
		settings := fmt.Sprintf("capabilities = [\"pull\", \"resolve\"]\noverride_path = %t\n%s", mirror.OverridePath, r.trust(endpoint.Host))
		if mirror.SkipFallback && i == len(mirror.Endpoints)-1 {
			last = fmt.Sprintf("server = %q\n%s", endpoint.String(), settings)
		} else {
			others += fmt.Sprintf("[host.%q]\n%s", endpoint.String(), settings)
		}
	}
	// containerd 1.6 refuses a file without this table.
	return last + "[host]\n" + others
}

func (r registries) trust(host string) string {
	if r.Config[host].TLS.CA.pem == "" {
		return ""
	}
	return fmt.Sprintf("ca = %q\n", caPath(host))
}

func caPath(host string) string { return path.Join(hostsDir, host, "ca.crt") }
