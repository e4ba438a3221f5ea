package sim

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"
)

func contentRoutes() []route {
	const content = " /nodes/{node}/storage/{storage}/content"
	return []route{
		{endpoint: "GET" + content, allow: onStorage("Datastore.Audit", "Datastore.AllocateSpace"), run: listContent, params: schema{
			"content": oneOf(plugins["dir"].contents...), "vmid": vmID,
		}},
		{endpoint: "POST" + content, allow: onStorage("Datastore.AllocateSpace"), run: allocateVolume, params: schema{
			"vmid": vmID.required(), "filename": text.required(), "size": text.matching(`\d+[MG]?`).required(), "format": diskFormat.requiring("size"),
		}},
		{endpoint: "GET" + content + "/{volume...}", allow: anyone, run: readVolume},
		{endpoint: "POST" + content + "/{volume...}", allow: func(*call) error { return forbidden("user != root@pam") }},
		{endpoint: "DELETE" + content + "/{volume...}", allow: anyone, run: deleteVolume},
	}
}

func listContent(c *call) (any, error) {
	m, err := c.activate(c.params["storage"], c.host)
	if err != nil {
		return nil, err
	}
	if err := c.sleep(c.latency.ListPerVolume * time.Duration(len(m.volumes))); err != nil {
		return nil, err
	}
	list := []object{}
	for _, name := range sortedKeys(m.volumes) {
		v := m.volumes[name]
		vmid := cmp.Or(v.owner, v.backupOf)
		wanted := cmp.Or(c.params["content"], v.content) == v.content && c.params.integerOr("vmid", vmid) == vmid
		if wanted && m.holds(v.content) && c.requireVolume(m.idOf(v), 0) == nil {
			list = append(list, m.describeVolume(v))
		}
	}
	return list, nil
}

func (m mount) describeVolume(v *volume) object {
	entry := object{"volid": m.idOf(v), "content": v.content, "format": v.format, "size": v.size, "ctime": v.created.Unix()}
	switch {
	case v.content != "images":
		entry["size"] = v.written
		switch v.content {
		case "backup":
			entry["vmid"], entry["subtype"] = v.backupOf, "qemu"
			notes, _, _ := strings.Cut(v.archive.notes, "\n")
			entry.setText("notes", notes)
		case "iso":
			entry["format"] = "iso"
		case "vztmpl":
			entry["format"] = "t" + strings.TrimPrefix(path.Ext(v.name), ".")
		}
	case m.files:
		entry["vmid"], entry["used"], entry["parent"] = v.owner, v.written, nil
		if v.backing != "" {
			entry["parent"] = "../" + v.backing
		}
	case m.VolumeGroup == "":
		entry["vmid"] = v.owner
		delete(entry, "ctime")
	default:
		// The LVM plugins pass on the text that lvs prints.
		entry["vmid"], entry["ctime"] = v.owner, fmt.Sprint(v.created.Unix())
	}
	return entry
}

func allocateVolume(c *call) (any, error) {
	filename, format, size := c.params["filename"], c.params["format"], c.params["size"]
	if m := imageFile.FindStringSubmatch(filename); m != nil {
		if format != "" && format != m[1] {
			return nil, badParam("format", "different storage formats (%s != %s)", format, m[1])
		}
		format = m[1]
	}
	if !strings.ContainsAny(size, "MG") {
		size += "K"
	}
	m, err := c.activate(c.params["storage"], c.host)
	if err != nil {
		return nil, err
	}
	v, err := c.allocate(m, c.vmid(), filename, format, contents{size: parseSize(size)})
	if err != nil {
		return nil, err
	}
	return m.idOf(v), nil
}

// volumeID completes the volume in the path, which may leave out its storage.
func (c *call) volumeID() (string, error) {
	storage, id := c.params["storage"], c.params["volume"]
	named, _, ok := strings.Cut(id, ":")
	if !ok {
		return storage + ":" + id, nil
	}
	if named != storage {
		return "", badParam("volume", "storage ID mismatch (%s != %s)", named, storage)
	}
	return id, nil
}

func readVolume(c *call) (any, error) {
	id, err := c.volumeID()
	if err = cmp.Or(err, c.requireVolume(id, 0)); err != nil {
		return nil, err
	}
	m, v, err := c.findVolume(id)
	if err != nil && m.plugin != nil && m.files {
		return nil, failf("volume_size_info on '%s' failed - no format", id)
	} else if err != nil {
		return nil, err
	}
	return object{"path": m.pathOf(v.volumeName), "format": v.format, "size": v.size, "used": v.written}, nil
}

func deleteVolume(c *call) (any, error) {
	id, err := c.volumeID()
	if err != nil {
		return nil, err
	}
	storage, name, err := c.parseVolumeID(id)
	if err != nil {
		return nil, err
	}
	if err = c.require("/storage/"+storage.Name, "Datastore.Allocate"); name.content == "backup" {
		err = c.requireVolume(id, 0)
	}
	if err != nil {
		return nil, err
	}
	subject := storage.Name
	if name.owner != 0 {
		subject = fmt.Sprintf("%d@%s", name.owner, subject)
	}
	return c.fork("imgdel", subject, func(t *call) error {
		if err := t.work(t.latency.Task); err != nil {
			return err
		}
		if err := t.freeVolume(id); err != nil {
			return err
		}
		t.logf("Removed volume '%s'", id)
		return nil
	}), nil
}
