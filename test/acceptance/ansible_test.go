package acceptance

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

const (
	// hostPython gives each host a name, an /etc and a /root of its own, and no network.
	hostPython = `#!/bin/sh
exec unshare --mount --uts --net sh -ec 'cd "$0"; echo "${0##*/}" >/proc/sys/kernel/hostname
	for dir in etc root; do mount -t overlay -o lowerdir=/$dir,upperdir=$dir,workdir=work/$dir,index=off host /$dir; done
	PATH=$0/../bin:$PATH exec /usr/bin/python3 "$@"' "${0%/*}" "$@"
`
	// pve1 is Debian as installed, and pve2 has the bridge that Proxmox's installer makes.
	bareCluster = `{"installed": false, "members": [], "storages": ["local"], "interfaces": {
		"pve1": {"eno1": {"type": "eth", "method": "dhcp"}},
		"pve2": {"eno1": {"type": "eth"}, "vmbr0": {"type": "bridge", "method": "static", "cidr": "203.0.113.12/24"}}}}`
	ansibleInventory = `proxmox:
  hosts:
    pve1: {moorage_proxmox_address: 203.0.113.11, ansible_python_interpreter: "{{ inventory_dir }}/pve1/python"}
    pve2: {moorage_proxmox_address: 203.0.113.12, ansible_python_interpreter: "{{ inventory_dir }}/pve2/python"}
  vars:
    ansible_connection: local
    moorage_proxmox_port: eno1
    moorage_proxmox_prefix: 24
    moorage_proxmox_gateway: 203.0.113.1
    moorage_proxmox_storages: [{id: nas, type: nfs, options: {server: 203.0.113.20, export: "/srv/a b"}}]
    moorage_proxmox_tenant: acme
    moorage_proxmox_setup_flags: {url: "%s", token: "%s", addresses: 192.0.2.100-192.0.2.199, control-plane-address: %s}
`
)

func TestAnsibleRole(t *testing.T) {
	testkit.Root(t)
	testkit.Program(t, "ansible-lint")
	role, err := filepath.Abs("../../deploy/ansible")
	require.NoError(t, err)
	programs, err := filepath.Abs("testdata/pve.py")
	require.NoError(t, err)
	sh := rig.NewShell(t)
	site := sh.StartSite(sim.Options{})
	token, secret := site.AdminToken()
	sh.Env = append(sh.Env, "ANSIBLE_HOME="+t.TempDir(), "ANSIBLE_REMOTE_TMP="+t.TempDir(), "ANSIBLE_PIPELINING=1", "ANSIBLE_NOCOLOR=1", "LC_ALL=C.UTF-8")
	sh.Write("cluster.json", bareCluster)
	sh.Write("users", "root@pam")
	sh.Write("inventory.yml", fmt.Sprintf(ansibleInventory, site.URL(), token, testkit.Loopback(t)))
	for _, host := range []string{"pve1", "pve2"} {
		for name, text := range map[string]string{
			"python": hostPython, "etc/hosts": "127.0.1.1 " + host + "\n", "etc/pve/pve-root-ca.pem": string(site.CAPEM()), "etc/pve/priv/authorized_keys": "",
			"etc/ssh/ssh_host_ed25519_key.pub": "ssh-ed25519 HOST" + host, "root/.ssh/id_rsa.pub": "ssh-rsa ROOT" + host + "\n",
			"work/etc/.keep": "", "work/root/.keep": "",
		} {
			sh.Write(host+"/"+name, text)
		}
	}
	sh.Run(fmt.Sprintf("cp -R %q ansible; chmod +x */python; mkdir bin; for name in dpkg-query pvesh pvecm pvesm pveum; do cp %q bin/$name; done", role, programs))
	sh.Run("cd ansible; ansible-lint --offline --strict --profile production")
	const playbook = "ansible-playbook -i inventory.yml ansible/site.yml"

	t.Log("A check of bare hosts shows the changes, and makes none.")
	assert.Contains(t, sh.Run(playbook+" --check --diff"), "+203.0.113.12 pve2")
	sh.Run("test ! -e changes; grep 127.0.1.1 pve2/etc/hosts; sed -i s/false/true/ cluster.json")

	sh.Start("moorage up")
	assert.NotContains(t, sh.Run(playbook+" -vvv"), secret)
	assert.Equal(t, `pve1 pvesh set /nodes/pve1/network/eno1 --type=eth --delete=cidr,gateway
pve1 pvesh create /nodes/pve1/network --iface=vmbr0 --type=bridge --autostart=1 --bridge_ports=eno1 --bridge_vlan_aware=1 --cidr=203.0.113.11/24 --gateway=203.0.113.1
pve1 pvesh set /nodes/pve1/network
pve1 pvecm create moorage --link0=203.0.113.11
pve1 pvesm add nfs nas --export=/srv/a b --server=203.0.113.20
pve1 pveum user token remove root@pam moorage-ansible
pve1 pveum user token add root@pam moorage-ansible --privsep=0 --output-format=json
pve1 pveum user token remove root@pam moorage-ansible
pve2 pvesh set /nodes/pve2/network/vmbr0 --type=bridge --bridge_vlan_aware=1 --cidr=203.0.113.12/24
pve2 pvesh set /nodes/pve2/network
pve2 pvecm add 203.0.113.11 --use_ssh=1 --link0=203.0.113.12
ssh-rsa ROOTpve2
`, sh.Run("sort -s -k 1,1 changes; cat pve1/etc/pve/priv/authorized_keys; rm changes"))
	assert.Equal(t, "Ready", sh.Run(management+`get proxmoxtenant acme -o jsonpath='{.status.conditions[?(@.type=="Ready")].reason}'`))

	t.Log("A second run changes nothing.")
	sh.Write("users", strings.Join(slices.Collect(maps.Keys(site.Snapshot().Users)), "\n"))
	assert.Equal(t, 2, strings.Count(sh.Run(playbook+"; test ! -e changes"), "changed=0"))
}
