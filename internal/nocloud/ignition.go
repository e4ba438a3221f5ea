package nocloud

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type ignitionFile struct {
	// Filesystem is required by version 2 of the format, and refused by version 3.
	Filesystem string `json:"filesystem,omitempty"`
	Path       string `json:"path"`
	Mode       int    `json:"mode"`
	Overwrite  bool   `json:"overwrite"`
	Contents   struct {
		Source string `json:"source"`
	} `json:"contents"`
}

// ignitionSeed puts everything into the user data, which is all that Ignition reads. Afterburn fails without the other
// files, and on version 2 of the network format.
func (s Seed) ignitionSeed(meta []byte, network networkConfig) (map[string][]byte, error) {
	files := network.networkdFiles()
	files["/etc/hostname"] = s.Hostname + "\n"
	files["/etc/proxmox-env"] = s.environment()
	userData, err := withFiles(s.UserData, files)
	return map[string][]byte{"meta-data": meta, "user-data": userData, "vendor-data": []byte("{}\n"), "network-config": []byte("version: 1\nconfig: []\n")}, err
}

// environment has the names that kubeadm configurations for Flatcar on Proxmox substitute.
func (s Seed) environment() string {
	var text strings.Builder
	meta := s.metaData()
	for _, variable := range [][2]string{
		{"HOSTNAME", meta.Hostname}, {"INSTANCE_ID", meta.InstanceID}, {"PROVIDER_ID", meta.ProviderID},
		{"PRIVATE_IPV4", meta.LocalIPv4}, {"PRIVATE_IPV6", meta.LocalIPv6}, {"NODE_IP", meta.NodeIP},
	} {
		if variable[1] != "" {
			fmt.Fprintf(&text, "COREOS_CUSTOM_%s=%s\n", variable[0], variable[1])
		}
	}
	return text.String()
}

// errNotIgnition does not pass on the parser's words, which may quote a secret.
var errNotIgnition = errors.New("the user data is not an Ignition configuration of version 2.2 or later; correct it, or the Secret's format")

// withFiles adds to an Ignition configuration the files that it does not write itself, and keeps all else.
func withFiles(config []byte, files map[string]string) ([]byte, error) {
	var known struct {
		Ignition struct{ Version string }
		Storage  struct{ Files []struct{ Path string } }
	}
	var top map[string]json.RawMessage
	if json.Unmarshal(config, &known) != nil || json.Unmarshal(config, &top) != nil {
		return nil, errNotIgnition
	}
	var major, minor int
	if _, err := fmt.Sscanf(known.Ignition.Version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 2 {
		return nil, errNotIgnition
	}
	var storage map[string]json.RawMessage
	var entries []json.RawMessage
	if top["storage"] != nil && json.Unmarshal(top["storage"], &storage) != nil || storage["files"] != nil && json.Unmarshal(storage["files"], &entries) != nil {
		return nil, errNotIgnition
	}
	for _, own := range known.Storage.Files {
		delete(files, own.Path)
	}
	// Marshalling plain data, and JSON that has just been parsed, cannot fail.
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := ignitionFile{Path: path, Mode: 0o644, Overwrite: true}
		file.Contents.Source = "data:;base64," + base64.StdEncoding.EncodeToString([]byte(files[path]))
		if major == 2 {
			file.Filesystem = "root"
		}
		entry, _ := json.Marshal(file)
		entries = append(entries, entry)
	}
	if storage == nil {
		storage = map[string]json.RawMessage{}
	}
	storage["files"], _ = json.Marshal(entries)
	top["storage"], _ = json.Marshal(storage)
	return json.Marshal(top)
}
