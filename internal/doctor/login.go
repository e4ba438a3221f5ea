package doctor

import (
	"context"
	"fmt"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// beforeSetup checks what can be checked with an administrator's token alone.
func (e *exam) beforeSetup(ctx context.Context) {
	const subject = "Proxmox"
	login := e.Login
	for i, err := range knock(ctx, login.Endpoints, login.Trust, login.Token) {
		switch {
		case err == nil:
			continue
		case proxmox.Is(err, proxmox.Untrusted):
			e.add(checkTLS, Failure, subject, err.Error(), note("Pass --ca-file with a copy of /etc/pve/pve-root-ca.pem or, if `pvenode cert info` on the host shows the same:"),
				here("moorage", "doctor", "--url", login.Endpoints[i], "--token", login.Token.ID(), "--fingerprint", proxmox.UntrustedFingerprint(err)))
		case proxmox.Is(err, proxmox.Unauthorized):
			e.add(checkToken, Failure, "token "+login.Token.ID(), "Proxmox refuses it: it is wrong, expired or disabled",
				note("Check PROXMOX_SECRET, or make a token for setup:"), onProxmox("pveum", "user", "token", "add", "root@pam", "setup", "--privsep", "0"))
		default:
			e.add(checkURL, Failure, subject, err.Error(), note("Check --url, that the host is up, and that this machine may reach its port."))
		}
		return
	}
	connection, err := proxmox.Connect(login.Endpoints, login.Trust)
	if err != nil {
		e.cannot(checkURL, subject, err)
		return
	}
	api := connection.As(login.Token)
	if !e.maySetUp(ctx, api) {
		return
	}
	if s := e.takeSurvey(ctx, api, subject); s != nil {
		e.hasRoom(s, subject)
	}
}

// maySetUp needs all that setup hands on to Moorage's own tokens, and what it takes to make those.
func (e *exam) maySetUp(ctx context.Context, api *proxmox.Client) bool {
	subject := "token " + api.TokenID()
	held, err := api.PrivilegesOn(ctx, api.TokenID(), "/")
	if err != nil {
		e.cannot(checkPrivileges, subject, err)
		return false
	}
	needed := append([]string{"Datastore.Allocate", "Group.Allocate", "Permissions.Modify", "Pool.Allocate", "Realm.AllocateUser", "Sys.Modify", "User.Modify"},
		site.InventoryRights()[0].Role.Privileges...)
	if missing := lacking(needed, held); len(missing) > 0 {
		e.add(checkPrivileges, Failure, subject, fmt.Sprintf("`moorage setup` needs an administrator, and this token lacks %s on /", strings.Join(missing, ", ")),
			note("Use another token, or make this one and its user administrators:"),
			onProxmox("pveum", "acl", "modify", "/", "--roles", "Administrator", "--users", proxmox.UserOf(api.TokenID()), "--tokens", api.TokenID()))
		return false
	}
	return true
}

func (e *exam) hasRoom(s *survey, subject string) {
	if len(s.inventory.DiskStorages()) == 0 {
		e.add(checkStorage, Failure, subject, "no active storage has the content type images",
			onProxmox("pvesm", "add", "dir", "moorage-disks", "--path", "/var/lib/moorage-disks", "--content", "images"))
	}
	for _, host := range s.online {
		if len(s.bridges[host]) == 0 {
			e.add(checkNetwork, Warning, "host "+host, "it has no bridge, so it can run no guest with a NIC", createBridge(host, "vmbr0", false)...)
		}
	}
}
