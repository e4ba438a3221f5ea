package talosguest

import (
	"fmt"

	"moorage.dev/moorage/internal/sim"
)

const (
	imageSize = 4 << 20
	// A marker in its second sector says what a simulated image is.
	markerOffset = 512
	talosMarker  = "simulated Talos: platform %s version %s agent %t\n"
	debianMarker = "simulated Debian with cloud-init\n"
)

func markedDisk(marker string) []byte {
	disk := make([]byte, imageSize)
	copy(disk[510:], "\x55\xaa") // The signature of a boot sector.
	copy(disk[markerOffset:], marker)
	return disk
}

// image is what a simulated Talos disk says about itself.
type image struct {
	platform, version string
	agent             bool
}

func (i image) disk() []byte {
	return markedDisk(fmt.Sprintf(talosMarker, i.platform, i.version, i.agent))
}

func readImage(disk []byte) (i image, ok bool) {
	_, err := fmt.Sscanf(string(slice(disk, markerOffset, 512)), talosMarker, &i.platform, &i.version, &i.agent)
	return i, err == nil
}

func bootsDebian(machine sim.Machine) bool {
	root, err := machine.BootDisk()
	return err == nil && string(slice(root.Content, markerOffset, int64(len(debianMarker)))) == debianMarker
}
