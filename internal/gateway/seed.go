package gateway

import (
	_ "embed"
	"encoding/json"

	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/gateway/protocol"
)

var (
	// launcher is in Python, which every image with cloud-init has.
	//go:embed launch.py
	launcher string
	//go:embed moorage-gateway.service
	unit string
)

type cloudConfig struct {
	// Users is empty, so that the image's own account is not made.
	Users    []string    `json:"users"`
	Files    []cloudFile `json:"write_files"`
	Commands [][]string  `json:"runcmd"`
}

type cloudFile struct {
	Path        string `json:"path"`
	Permissions string `json:"permissions"`
	Content     string `json:"content"`
}

// userData names no release of Moorage, so an upgrade replaces no gateway.
func userData(identity protocol.Identity) ([]byte, error) {
	identityFile, err := json.Marshal(identity)
	if err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(cloudConfig{
		Users: []string{},
		Files: []cloudFile{
			{"/etc/moorage/gateway.json", "0600", string(identityFile)},
			{"/opt/moorage/launch", "0755", launcher},
			{"/etc/systemd/system/moorage-gateway.service", "0644", unit},
			// Debian's sshd heeds this. It would keep HAProxy from port 22 of any address, and take the calls itself.
			{"/etc/ssh/sshd_not_to_be_run", "0644", "A load balancer may need port 22.\n"},
		},
		Commands: [][]string{{"systemctl", "enable", "--now", "--no-block", "moorage-gateway.service"}},
	})
	return append([]byte("#cloud-config\n"), text...), err
}
