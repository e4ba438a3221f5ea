package sim

import (
	"crypto/sha1"
	"fmt"
	"path"
	"slices"
	"strings"
)

func storageRoutes() []route {
	allocate := privilege("/storage", "Datastore.Allocate")
	contentType := text.like(strings.Join(plugins["dir"].contents, "|"), "invalid content type '%s'")
	settings := schema{"content": listOf(contentType), "nodes": listOf(nodeName), "shared": boolean, "disable": boolean}
	return []route{
		{endpoint: "GET /storage", allow: anyone, run: listStorages, params: schema{"type": oneOf(sortedKeys(plugins)...)}},
		{endpoint: "POST /storage", allow: allocate, run: createStorage, params: settings.with(schema{
			"storage": storageID.required(), "type": oneOf(sortedKeys(plugins)...).required(), "path": text, "vgname": text, "thinpool": text,
			"pool": text, "server": text, "export": text, "resourcegroup": text, "sparse": boolean,
		})},
		{endpoint: "GET /storage/{storage}", allow: onStorage("Datastore.Allocate"), run: readStorage},
		{endpoint: "PUT /storage/{storage}", allow: allocate, run: updateStorage, params: settings.with(schema{"digest": text.upTo(64)})},
		{endpoint: "DELETE /storage/{storage}", allow: allocate, run: deleteStorage},
		{endpoint: "GET /nodes/{node}/storage", allow: anyone, run: listHostStorages, params: schema{
			"storage": storageID, "content": listOf(contentType), "enabled": boolean,
		}},
		{endpoint: "GET /nodes/{node}/storage/{storage}/status", allow: onStorage("Datastore.Audit", "Datastore.AllocateSpace"), run: readStorageStatus},
	}
}

func (s *Server) findStorage(name string) (*Storage, error) {
	if s.storages[name] == nil {
		return nil, failf("storage '%s' does not exist", name)
	}
	return s.storages[name], nil
}

func (s Storage) capacity() int64 { return int64(s.CapacityGiB) * gib }

func (s Storage) holds(content string) bool { return slices.Contains(s.Content, content) }

func (s Storage) contentList() string { return strings.Join(s.Content, ",") }

func (s Storage) location() values {
	return values{
		"path": s.Path, "vgname": s.VolumeGroup, "thinpool": s.ThinPool,
		"pool": s.Pool, "server": s.Server, "export": s.Export, "resourcegroup": s.ResourceGroup, "datastore": s.Datastore,
	}
}

func (s Storage) checkEnabled(h *host) error {
	if s.Disabled {
		return failf("storage '%s' is disabled", s.Name)
	}
	if len(s.Hosts) > 0 && !slices.Contains(s.Hosts, h.Name) {
		return failf("storage '%s' is not available on node '%s'", s.Name, h.Name)
	}
	return nil
}

// storageDigest covers the whole storage configuration.
func (s *Server) storageDigest() string {
	sum := sha1.New()
	for _, name := range sortedKeys(s.storages) {
		_, _ = fmt.Fprintln(sum, *s.storages[name])
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (s Storage) describe(digest string) object {
	entry := object{"storage": s.Name, "type": s.Type, "content": s.contentList(), "digest": digest}
	entry.setText("nodes", strings.Join(s.Hosts, ","))
	for key, value := range s.location() {
		entry.setText(key, value)
	}
	if s.Shared {
		entry["shared"] = 1
	}
	if s.Sparse {
		entry["sparse"] = 1
	}
	if s.SafeRemove {
		entry["saferemove"] = 1
	}
	if s.Disabled {
		entry["disable"] = 1
	}
	if s.Name == "local" {
		entry["prune-backups"] = "keep-all=1"
	}
	return entry
}

func (c *call) visibleStorages() (list []*Storage) {
	for _, name := range sortedKeys(c.storages) {
		if c.can("/storage/"+name, "Datastore.Audit", "Datastore.AllocateSpace") {
			list = append(list, c.storages[name])
		}
	}
	return list
}

func listStorages(c *call) (any, error) {
	digest, list := c.storageDigest(), []object{}
	for _, storage := range c.visibleStorages() {
		if !c.params.has("type") || c.params["type"] == storage.Type {
			list = append(list, storage.describe(digest))
		}
	}
	return list, nil
}

func readStorage(c *call) (any, error) {
	storage, err := c.findStorage(c.params["storage"])
	if err != nil {
		return nil, err
	}
	return storage.describe(c.storageDigest()), nil
}

func createStorage(c *call) (any, error) {
	p := c.params
	storage := Storage{
		Name: p["storage"], Type: p["type"], Path: p["path"], VolumeGroup: p["vgname"], ThinPool: p["thinpool"],
		Pool: p["pool"], Server: p["server"], Export: p["export"], ResourceGroup: p["resourcegroup"], Sparse: p.flag("sparse"),
	}
	if storage.Type == "pbs" {
		return nil, unmodelled("connecting to a backup server")
	}
	if p.has("sparse") && storage.Type != "zfspool" {
		return nil, failf("unexpected property 'sparse'")
	}
	for _, key := range sortedKeys(storage.location()) {
		optional := key == "path" && storage.Type == "nfs" || key == "pool" && storage.Type == "rbd"
		if needed := slices.Contains(plugins[storage.Type].locationKeys, key); needed && !optional && p[key] == "" {
			return nil, failf("missing value for required option '%s'", key)
		} else if !needed && p.has(key) {
			return nil, failf("unexpected property '%s'", key)
		}
	}
	if p.has("path") {
		if !directoryPath.MatchString(storage.Path) {
			return nil, failf("illegal path for directory storage: %s", storage.Path)
		}
		storage.Path = path.Clean(storage.Path)
	}
	if c.storages[storage.Name] != nil {
		return nil, failf("create storage failed: storage ID '%s' already defined", storage.Name)
	}
	return c.saveStorage(storage)
}

func updateStorage(c *call) (any, error) {
	storage, err := c.findStorage(c.params["storage"])
	if err != nil {
		return nil, failedTo("update storage failed:", err)
	}
	if err := c.checkDigest("digest", c.storageDigest()); err != nil {
		return nil, failedTo("update storage failed:", err)
	}
	if c.params.flagOr("shared", storage.Shared) != storage.Shared {
		return nil, unmodelled("changing whether a storage is shared")
	}
	answer, err := c.saveStorage(*storage)
	return answer, failedTo("update storage failed:", err)
}

func (c *call) saveStorage(storage Storage) (object, error) {
	p := plugins[storage.Type]
	if c.params.has("shared") && !p.shareable {
		return nil, failf("unexpected property 'shared'")
	}
	for _, content := range c.params.list("content") {
		if !slices.Contains(p.contents, content) {
			return nil, failf("storage does not support content type '%s'", content)
		}
	}
	if c.params.has("content") {
		storage.Content = union(nil, c.params["content"])
	}
	if c.params.has("nodes") {
		storage.Hosts = union(nil, c.params["nodes"])
	}
	storage.Shared = c.params.flagOr("shared", storage.Shared)
	storage.Disabled = c.params.flagOr("disable", storage.Disabled)
	c.storages[storage.Name] = new(storage.withDefaults())
	return object{"storage": storage.Name, "type": storage.Type}, nil
}

func deleteStorage(c *call) (any, error) {
	storage, err := c.findStorage(c.params["storage"])
	if err != nil {
		return nil, failedTo("delete storage failed:", err)
	}
	delete(c.storages, storage.Name)
	c.access.revokePath("/storage/" + storage.Name)
	return nil, nil
}
