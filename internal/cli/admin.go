package cli

import (
	"cmp"
	"fmt"
	"os"

	"moorage.dev/moorage/internal/proxmox"
)

const adminTokenUsage = "an administrator's token `user@realm!name`, whose secret is $" + envSecret + " (default $" + envToken + ")"

// adminToken is for work on a known site that Moorage's own tokens may not do. why says so in the error.
func adminToken(flag, why string) (proxmox.Token, error) {
	id, secret := cmp.Or(flag, os.Getenv(envToken)), os.Getenv(envSecret)
	if id == "" || secret == "" {
		return proxmox.Token{}, fmt.Errorf("set $%s and $%s to an administrator's token, since %s; it is not stored", envToken, envSecret, why)
	}
	return proxmox.NewToken(id, secret)
}
