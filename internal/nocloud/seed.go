// Package nocloud builds the NoCloud seed from which Talos or cloud-init
// learns a guest's name, addresses and configuration.
package nocloud

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// MaxUserData is the largest user data that a seed takes, in bytes.
const MaxUserData = 1 << 20

// Seed is everything a guest is told at its first boot.
type Seed struct {
	// InstanceID identifies the guest; cloud-init runs again when it changes.
	InstanceID string
	// Hostname is a DNS name. Talos names the Node after its first label.
	Hostname string
	// UserData is passed on byte for byte. It may hold secrets.
	UserData []byte
	// NICs are in order of preference: the first with a gateway has the best default route.
	NICs       []NIC
	DNSServers []netip.Addr
}

type metaData struct {
	InstanceID    string `yaml:"instance-id"`
	LocalHostname string `yaml:"local-hostname"`
}

var hostnamePattern = regexp.MustCompile(`^(?i)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$`)

// Image returns the seed as an ISO9660 file system labelled cidata, ready to
// be attached as a disk. The user data never touches the local disk.
func (s Seed) Image() ([]byte, error) {
	image, err := s.image()
	if err != nil {
		return nil, fmt.Errorf("seed for %q: %w", s.Hostname, err)
	}
	return image, nil
}

func (s Seed) image() ([]byte, error) {
	switch {
	case s.InstanceID == "":
		return nil, errors.New("the instance id is empty")
	case len(s.Hostname) > 253 || !hostnamePattern.MatchString(s.Hostname):
		return nil, errors.New("the host name is not a DNS name; use letters, digits and hyphens, at most 63 between dots")
	case len(s.UserData) > MaxUserData:
		return nil, fmt.Errorf("the user data has %d bytes and the limit is 1 MiB; have the guest download large files", len(s.UserData))
	}
	meta, err := yaml.Marshal(metaData{InstanceID: s.InstanceID, LocalHostname: s.Hostname})
	if err != nil {
		return nil, err
	}
	network, err := s.networkConfig()
	if err != nil {
		return nil, err
	}
	// Talos ignores meta-data unless network-config is there too, so it always is.
	return writeISO(map[string][]byte{"meta-data": meta, "network-config": network, "user-data": s.UserData})
}
