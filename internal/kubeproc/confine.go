package kubeproc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"syscall"

	"moorage.dev/moorage/internal/process"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/sandbox"
	"moorage.dev/moorage/internal/selfimage"
)

const (
	// launchArgument, before a launch in JSON, makes a copy of this program confine and then become another program.
	launchArgument = "--run-confined"
	// probeArgument makes it confine itself and exit.
	probeArgument = "--probe-confinement"
	// firstUID starts a range that systemd leaves unused. Under root, a cluster runs as this plus its port.
	firstUID = 0x70000000
)

// views is what each program sees of the control plane's directory. None sees what Moorage itself relies on, such as
// the records in run/, and the controller manager, which deletes what a hostPath volume names, can write nothing.
var views = map[string]sandbox.Box{
	etcd:              {Writable: []string{etcdData, etcdSockets}},
	tunnelServer:      {ReadOnly: []string{tunnelPKI}, Writable: []string{tunnelSockets}},
	apiServer:         {ReadOnly: []string{"pki", etcdSockets, tunnelSockets}},
	controllerManager: {ReadOnly: []string{"pki"}},
	scheduler:         {ReadOnly: []string{"pki"}},
}

// launch tells the launcher what to become.
type launch struct {
	Name string `json:"name"`
	// Path is empty for this program itself.
	Path          string   `json:"path,omitempty"`
	Args          []string `json:"args"`
	UID           int      `json:"uid"`
	DieWithParent bool     `json:"dieWithParent,omitempty"`
}

// confine makes spec start its program through the launcher.
func (c *Config) confine(spec *process.Spec) error {
	l := launch{Name: spec.Name, Args: spec.Args, UID: firstUID + c.Port, DieWithParent: c.DieWithParent}
	if spec.Path != executable {
		l.Path = spec.Path
	}
	text, err := json.Marshal(l)
	spec.Path, spec.Args, spec.Prepare = executable, []string{launchArgument, string(text)}, sandbox.Prepare
	return err
}

// runConfined returns only if it fails.
func runConfined(text string) error {
	var l launch
	if err := json.Unmarshal([]byte(text), &l); err != nil {
		return err
	}
	if l.Name == etcd { // which will see too little to check this itself
		if err := checkDataKept(".", false); err != nil {
			return err
		}
	}
	box := views[l.Name]
	box.Scratch, box.UID, box.DieWithParent = "run", l.UID, l.DieWithParent
	for _, dir := range box.Writable {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	var err error
	if box.Dir, err = syscall.Getwd(); err != nil {
		return err
	}
	program, inside := cmp.Or(l.Path, executable), "/usr/bin/"+l.Name
	if box.Files, err = selfimage.Libraries(program); err != nil {
		return err
	}
	box.Files[inside] = program
	if l.Name == apiServer { // which checks a webhook without a caBundle against these
		for _, path := range selfimage.Authorities() {
			box.Files[path] = path
		}
	}
	if err := box.Enter(); err != nil {
		return fmt.Errorf("confining %s: %w", l.Name, err)
	}
	return fmt.Errorf("starting %s: %w", program, syscall.Exec(inside, append([]string{inside}, l.Args...), []string{selfimage.LibraryPath}))
}

// ConfinedFile in a control plane's directory says that it has run confined.
const ConfinedFile = "confined"

func (c *Config) noteConfinement() error {
	if !c.Confine {
		return nil
	}
	return safefile.Keep(c.path(ConfinedFile), []byte("Moorage runs this control plane only confined while this file exists.\n"))
}
