package proxmox

import (
	"bytes"
	"context"
	"io"
	"mime/multipart"
	"net/http"
)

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
