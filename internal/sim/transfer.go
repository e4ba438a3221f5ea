package sim

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

func transferRoutes() []route {
	params := schema{
		"content": oneOf("iso", "vztmpl", "import").required(), "filename": text.upTo(255).required(),
		"checksum": text.requiring("checksum-algorithm"), "checksum-algorithm": oneOf(sortedKeys(hashes)...).requiring("checksum"),
	}
	mayWrite := onStorage("Datastore.AllocateTemplate")
	mayDial := either(both(privilege("/", "Sys.Audit"), privilege("/", "Sys.Modify")), privilege("/nodes/{node}", "Sys.AccessNetwork"))
	return []route{
		{endpoint: "POST /nodes/{node}/storage/{storage}/upload", allow: mayWrite, run: upload, params: params, upload: true},
		{endpoint: "POST /nodes/{node}/storage/{storage}/download-url", allow: both(mayWrite, mayDial), run: download, params: params.with(schema{
			"url": text.matching(`https?://.*`).required(), "compression": text, "verify-certificates": boolean,
		})},
	}
}

var (
	directories      = regexp.MustCompile(`^.*[/\\]`)
	unsafeCharacters = regexp.MustCompile(`[^a-zA-Z0-9_.-]`)
)

func (c *call) safeFileName() string {
	return unsafeCharacters.ReplaceAllString(directories.ReplaceAllString(c.params["filename"], ""), "_")
}

// destination is where an upload or download goes.
func (c *call) destination() (mount, volumeName, error) {
	m, err := c.activate(c.params["storage"], c.host)
	if err != nil {
		return m, volumeName{}, err
	}
	content := c.params["content"]
	name, err := parseFileName(content + "/" + c.safeFileName())
	switch {
	case !m.files:
		err = failf("can't upload to storage type '%s'", m.Type)
	case err != nil && content != "import":
		err = badParam("filename", "wrong file extension")
	case err != nil || name.format == "ovf":
		err = badParam("filename", "invalid filename or wrong extension")
	case name.format == "ova" || name.format == "vmdk":
		err = unmodelled("importing " + name.format + " files")
	}
	return m, name, err
}

func upload(c *call) (any, error) {
	m, name, err := c.destination()
	switch {
	case err != nil:
		return nil, err
	case c.file == nil:
		return nil, failf("missing temporary file name")
	case !m.holds(name.content):
		return nil, failf("storage '%s' does not support '%s' content", m.Name, name.content)
	case c.host.offline:
		return nil, failf("can't activate storage '%s' on node '%s': ssh: connect to host %s port 22: No route to host", m.Name, c.host.Name, c.host.address())
	}
	return c.forkOn(c.localHost(), "imgcopy", "", func(t *call) error {
		spool := fmt.Sprintf("/var/tmp/pveupload-%016x%016x", rand.Uint64(), rand.Uint64())
		t.logf("starting file import from: %s", spool)
		if err := t.work(t.latency.Upload); err != nil {
			return err
		}
		if err := t.storeFile(m, name, t.file, spool); err != nil {
			return err
		}
		t.logf("finished file import successfully")
		return nil
	}), nil
}

func (c *call) checkSum(sums values) error {
	got, known := sums[c.params["checksum-algorithm"]]
	switch want := c.params["checksum"]; {
	case want == "" || strings.EqualFold(got, want):
		return nil
	case !known:
		return unmodelled("checking a stored file with another algorithm than sha256 or the one it came with")
	default:
		return failf("checksum mismatch: got '%s' != expect '%s'", got, want)
	}
}

func (c *call) storeFile(m mount, name volumeName, f *file, temporaryPath string) error {
	if err := c.checkSum(f.sums); err != nil {
		return err
	}
	if f.flaw != "" {
		return failf("%s", strings.Replace(f.flaw, "%s", temporaryPath, 1))
	}
	c.logf("target file: %s", m.pathOf(name))
	_, err := m.store(name, f.contents)
	return failedTo("import failed:", err)
}

func download(c *call) (any, error) {
	m, name, err := c.destination()
	if err != nil {
		return nil, err
	}
	if !m.holds(name.content) {
		return nil, failf("storage '%s' is not configured for content-type '%s'", m.Name, name.content)
	}
	return c.fork("download", c.safeFileName(), func(t *call) error { return t.downloadTo(m, name) }), nil
}

func (c *call) downloadTo(m mount, name volumeName) error {
	if c.params["compression"] != "" {
		if name.content == "iso" {
			return unmodelled("decompression")
		}
		return failf("decompression not supported for %s", name.content)
	}
	c.logf("downloading %s to %s", c.params["url"], m.pathOf(name))
	if err := c.work(c.latency.Upload); err != nil {
		return err
	}
	if existing := m.volumes[name.name]; existing != nil {
		if c.params["checksum"] == "" {
			return failf("refusing to override existing file '%s'", m.pathOf(name))
		}
		return c.checkSum(existing.sums)
	}
	var f *file
	var err error
	if interrupted := c.block(func() { f, err = c.fetch(name.name) }); interrupted != nil {
		return interrupted
	}
	if err != nil {
		c.logf("%v", err)
		return failf("download failed: exit code %d", wgetExitCode(err))
	}
	return c.storeFile(m, name, f, fmt.Sprintf("%s.tmp_dwnl.%d", m.pathOf(name), c.task.pid))
}
