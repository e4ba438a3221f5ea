package lab

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/stretchr/testify/require"
)

// Admin makes a call as Proxmox's administrator. params are names and values in turn.
func (l *Lab) Admin(method, path string, params ...string) {
	l.T.Helper()
	values := url.Values{}
	for i := 0; i < len(params); i += 2 {
		values.Set(params[i], params[i+1])
	}
	_, err := l.Sim.Do(method, path, values)
	require.NoError(l.T, err)
}

// AllowHA gives the operator's token the right that setup leaves out.
func (l *Lab) AllowHA() {
	l.T.Helper()
	l.Admin("PUT", "/access/acl", "path", "/", "roles", "MoorageOperatorHA", "users", "moorage-operator@pve", "tokens", OperatorToken, "propagate", "0")
}

// VMPath is a guest's path in the API.
func VMPath(host string, vmid int) string { return fmt.Sprintf("/nodes/%s/qemu/%d", host, vmid) }

// RunVM makes and starts a VM by hand.
func (l *Lab) RunVM(host string, vmid int, params ...string) {
	l.T.Helper()
	l.Admin("POST", "/nodes/"+host+"/qemu", append([]string{"vmid", strconv.Itoa(vmid), "name", "by-hand", "scsi0", "local-lvm:1"}, params...)...)
	l.Admin("POST", VMPath(host, vmid)+"/status/start")
}

// DestroyVM stops and destroys a VM by hand.
func (l *Lab) DestroyVM(host string, vmid int) {
	l.T.Helper()
	l.Admin("POST", VMPath(host, vmid)+"/status/stop")
	l.Admin("DELETE", VMPath(host, vmid))
}

// MakeTemplate makes a VM template by hand, with one disk on a storage.
func (l *Lab) MakeTemplate(host string, vmid int, storage string, params ...string) {
	l.T.Helper()
	l.Admin("POST", "/nodes/"+host+"/qemu", append([]string{"vmid", strconv.Itoa(vmid), "scsi0", storage + ":1"}, params...)...)
	l.Admin("POST", VMPath(host, vmid)+"/template")
}
