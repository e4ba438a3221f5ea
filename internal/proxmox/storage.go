package proxmox

import (
	"bytes"
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
)

// Storage is a storage's definition.
type Storage struct {
	ID      string `json:"storage"`
	Type    string `json:"type"`
	Path    string `json:"path"`
	Content Text   `json:"content"`
	// SafeRemove is 1 for a thick LVM storage that zeroes the disks that it frees.
	SafeRemove Int `json:"saferemove"`
}

// Storages lists the definitions that the token may see.
func (c *Client) Storages(ctx context.Context) ([]Storage, error) {
	return get[[]Storage](ctx, c, "/storage", nil)
}

// CreateImportStorage defines a directory on every host that holds only files waiting to be imported.
func (c *Client) CreateImportStorage(ctx context.Context, id, path string) error {
	return c.write(ctx, http.MethodPost, "/storage", url.Values{"storage": {id}, "type": {"dir"}, "path": {path}, "content": {"import"}})
}

// DeleteStorage removes a definition. Proxmox leaves the data.
func (c *Client) DeleteStorage(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("storage", id), nil)
}

// Volume is a disk or a file on a storage.
type Volume struct {
	ID   string `json:"volid"`
	VMID Int    `json:"vmid"`
	Size Int    `json:"size"`
}

// Volumes lists what the token may see on a storage.
func (c *Client) Volumes(ctx context.Context, host, storage string) ([]Volume, error) {
	return get[[]Volume](ctx, c, pathOf("nodes", host, "storage", storage, "content"), nil)
}

// ImportFile locates a file that waits to be imported as a disk. Its name ends in .raw, .qcow2 or .vmdk.
type ImportFile struct {
	Host, Storage, Name string
}

// VolumeID is the file's name in an import-from property.
func (f ImportFile) VolumeID() string { return f.Storage + ":import/" + f.Name }

// Upload stores a file, replacing one of the same name. Proxmox checks it against the hexadecimal SHA-256.
// Another host would spool the file and copy it on, which is slower and fails more often, so its own is asked if possible.
func (c *Client) Upload(ctx context.Context, file ImportFile, content *io.SectionReader, sha256 string) error {
	// Writes to a buffer cannot fail. Proxmox insists on this order of the parts.
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("content", "import")
	_ = form.WriteField("checksum-algorithm", "sha256")
	_ = form.WriteField("checksum", sha256)
	_, _ = form.CreateFormFile("filename", file.Name)
	split := frame.Len()
	_ = form.Close()
	body := &multipartBody{contentType: form.FormDataContentType(), head: frame.Bytes()[:split], content: content, tail: frame.Bytes()[split:]}
	return c.run(ctx, request{method: http.MethodPost, path: pathOf("nodes", file.Host, "storage", file.Storage, "upload"), upload: body, host: file.Host})
}

// DeleteImportFile removes a file. One that is not there is no error.
func (c *Client) DeleteImportFile(ctx context.Context, file ImportFile) error {
	return c.run(ctx, request{method: http.MethodDelete, path: pathOf("nodes", file.Host, "storage", file.Storage, "content", file.VolumeID())})
}

// multipartBody streams a file of known length, and can do so again for another endpoint.
type multipartBody struct {
	contentType string
	head, tail  []byte
	content     *io.SectionReader
}

func (b *multipartBody) size() int64 { return int64(len(b.head)+len(b.tail)) + b.content.Size() }

func (b *multipartBody) reader() io.Reader {
	return io.MultiReader(bytes.NewReader(b.head), io.NewSectionReader(b.content, 0, b.content.Size()), bytes.NewReader(b.tail))
}
