package talos

import (
	"net/url"
	"regexp"
	"strings"
)

// The image that a cluster gets unless it names another. These are Cozystack's defaults.
const (
	DefaultFactory = "https://factory.talos.dev"
	DefaultVersion = "v1.13.6"
	// DefaultSchematic adds one extension, the QEMU guest agent.
	DefaultSchematic = "ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515"
)

var imagePath = regexp.MustCompile(`/image/([0-9a-f]{64})/v?(\d+\.\d+\.\d+(?:-[0-9A-Za-z.]+)?)/nocloud-amd64\.(?:raw|qcow2)(?:\.(?:xz|zst|gz|tar\.gz))?$`)

// ImageURL returns where an Image Factory publishes a NoCloud disk.
func ImageURL(factory, schematic, version string) string {
	return diskURL(factory, schematic, version, "nocloud")
}

// ConfigDriveImageURL returns where an Image Factory publishes a disk that reads a config drive, as KubeVirt's guests get.
func ConfigDriveImageURL(factory, schematic, version string) string {
	return diskURL(factory, schematic, version, "openstack")
}

func diskURL(factory, schematic, version, platform string) string {
	return strings.TrimRight(factory, "/") + "/image/" + url.PathEscape(schematic) + "/" + url.PathEscape(withV(version)) + "/" + platform + "-amd64.raw.xz"
}

// ParseImageURL recognises the URL of an amd64 NoCloud disk at any Image Factory.
func ParseImageURL(rawURL string) (schematic, version string, ok bool) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return "", "", false
	}
	parts := imagePath.FindStringSubmatch(u.Path)
	if parts == nil {
		return "", "", false
	}
	return parts[1], withV(parts[2]), true
}

// ImageTags returns the Proxmox tags of a Talos template, such as talos,
// talos-v1.13.6 and schematic-ce4c9805. An empty argument leaves its tag out.
func ImageTags(schematic, version string) []string {
	tags := []string{"talos"}
	if version != "" {
		tags = append(tags, "talos-"+withV(version))
	}
	if schematic != "" {
		tags = append(tags, "schematic-"+schematic[:min(8, len(schematic))])
	}
	return tags
}

// VersionInTags returns the release that a template's tags name, such as v1.13.6, or nothing.
func VersionInTags(tags []string) string {
	for _, tag := range tags {
		if version, ok := strings.CutPrefix(tag, "talos-"); ok && versionPattern.MatchString(version) {
			return withV(version)
		}
	}
	return ""
}

func withV(version string) string {
	return "v" + strings.TrimPrefix(version, "v")
}
