package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/test/rig"
)

const instanceConfig = `
resource "moorage_instance" "db" {
  namespace      = "data"
  name           = "db"
  runtime        = "lxc"
  image          = { archive = "local:vztmpl/debian-13.tar.zst" }
  memory_mib     = %d
  disks          = [{ name = "data", size_gib = 5, mount_path = "/srv", keep = true }]
  wait_for_ready = true
}
`

// instanceAsATenant has only a tenant's kubeconfig for all but the grant, in Terraform and on the command line.
func instanceAsATenant(t *testing.T, sh *rig.Shell, site *rig.Site) {
	require.NoError(t, site.AddArchive("pve2", "local", "debian-13.tar.zst"))
	m := newModule(t, sh, fmt.Sprintf(instanceConfig, 512))
	m.Run("moorage tenant add data --site proxmox --vmids 30000-30099 --storage local-lvm --archive-storage local --bridge vmbr1 --vlan 130 " +
		"--addresses 10.0.130.10-10.0.130.99 --prefix 24 >kubeconfig")
	m.Env = append(m.Env, "KUBE_CONFIG_PATH=kubeconfig")
	m.apply()
	m.configure(fmt.Sprintf(instanceConfig, 2048))
	assert.Contains(t, m.apply(), "0 added, 1 changed, 0 destroyed")
	assert.Equal(t, "2048", site.Snapshot().Guests[30000].Config["memory"])
	m.plansNothing()
	assert.Empty(t, m.Run("moorage doctor"))
	assert.Regexp(t, `instance data/db +Ready +lxc, Service instance-db\n.*replica db-0 +Ready +10.0.130.10, VM 30000 on pve2`, m.Run("moorage --kubeconfig kubeconfig status db"))
	assert.Contains(t, m.fails(`kubectl --kubeconfig kubeconfig patch pxinstance db --type merge -p '{"metadata":{"finalizers":null}}'`), "a tenant cannot change them")

	m.Run("moorage --kubeconfig kubeconfig delete instance db")
	assert.Contains(t, m.Run("moorage status -n data"), "holds the disks data for the next instance named db")
	m.Write("db.yaml", `{apiVersion: moorage.dev/v1alpha1, kind: ProxmoxInstance, metadata: {name: db}, spec: {runtime: lxc,
  image: {archive: "local:vztmpl/debian-13.tar.zst"}, disks: [{name: data, sizeGiB: 1, mountPath: /srv}]}}`)
	m.Run("moorage --kubeconfig kubeconfig apply -f db.yaml --wait")
	assert.Contains(t, site.Snapshot().Guests[30001].Config["mp0"], "size=5G")
	m.Run("moorage --kubeconfig kubeconfig delete -f db.yaml")
	assert.NotContains(t, site.Snapshot().Guests, 30001)
	m.Run("moorage delete tenant data")
}
