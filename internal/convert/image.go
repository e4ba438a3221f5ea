package convert

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// image is a ProxmoxImage to write. Without a storage it takes its tenant's first.
type image struct {
	name                   string
	tenant                 *tenant
	url, checksum, storage *yaml.Node
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// label makes a name of at most 50 characters, which leaves room for a suffix. Variables are kept whole.
func label(words, fallback string) string {
	name := notInLabel.ReplaceAllString(strings.ToLower(words), "-")
	if !hasVariable(name) {
		name = name[:min(len(name), 50)]
	}
	return cmp.Or(strings.Trim(name, "-"), fallback)
}

func (m *machine) cappxImage(f field, storage *yaml.Node) *yaml.Node {
	url, checksum := f.get("url").text(), f.get("checksum").text()
	if strings.HasPrefix(valueOf(f.get("checksumType").text()), "md5") {
		f.peek("checksum").drop("Moorage checks SHA-256; give the ProxmoxImage that checksum, or it is pinned at the first fetch")
		checksum = nil
	}
	if url == nil {
		return nil
	}
	location, _, _ := strings.Cut(url.Value, "?")
	if slices.Contains([]string{".iso", ".qed", ".vdi", ".vpc"}, path.Ext(location)) {
		f.peek("url").note("Moorage reads raw, qcow2 and vmdk disks; convert this one with qemu-img")
	}
	i := slices.IndexFunc(m.images, func(other *image) bool {
		return other.url.Value == url.Value && valueOf(other.checksum) == valueOf(checksum) && other.tenant.site == m.tenant.site
	})
	if i < 0 {
		name := strings.TrimSuffix(path.Base(location), path.Ext(location))
		if hasVariable(name) {
			name = m.object.name
		}
		name = unique(label(name, "image"), func(name string) bool {
			return slices.ContainsFunc(m.images, func(other *image) bool { return other.name == name })
		})
		i, m.images = len(m.images), append(m.images, &image{name: name, tenant: m.tenant, url: url, checksum: checksum})
	}
	m.images[i].storage = cmp.Or(m.images[i].storage, storage)
	return f.at(mapping(entry{"name", f.peek("url").at(text(m.images[i].name))}))
}

func (i *image) manifest() *yaml.Node {
	return manifest("ProxmoxImage", i.name, mapping(
		entry{"site", text(i.tenant.siteName())}, entry{"url", i.url}, entry{"checksum", i.checksum},
		entry{"storage", clone(cmp.Or(i.storage, i.tenant.storages[0]))},
	))
}
