package sim

import "slices"

// storageStatus also returns the fraction in use.
func (c *call) storageStatus(storage *Storage) (object, float64) {
	var total, used int64
	enabled := storage.checkEnabled(c.host) == nil
	if enabled {
		total, used = storage.capacity(), c.mount(storage, c.host).used()
	}
	return object{
		"type": storage.Type, "content": storage.contentList(), "shared": digit(storage.Shared),
		"enabled": digit(enabled), "active": digit(enabled), "total": total, "used": used, "avail": total - used,
	}, float64(used) / float64(storage.capacity())
}

func listHostStorages(c *call) (any, error) {
	only, contents := c.params["storage"], c.params.list("content")
	if only != "" && c.storages[only] == nil {
		return nil, badParam("storage", "No such storage.")
	}
	list := []object{}
	for _, storage := range c.visibleStorages() {
		if (only != "" && only != storage.Name) || (c.params.flag("enabled") && storage.Disabled) ||
			(len(contents) > 0 && !slices.ContainsFunc(contents, storage.holds)) {
			continue
		}
		entry, fraction := c.storageStatus(storage)
		if storage.checkEnabled(c.host) == nil {
			entry["used_fraction"] = fraction
		}
		list = append(list, entry.setText("storage", storage.Name))
	}
	return list, nil
}

func readStorageStatus(c *call) (any, error) {
	storage := c.storages[c.params["storage"]]
	if storage == nil {
		return nil, badParam("storage", "No such storage.")
	}
	status, _ := c.storageStatus(storage)
	return status, nil
}
