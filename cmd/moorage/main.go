// Command moorage runs multi-tenant Kubernetes on Proxmox VE.
package main

import (
	"os"

	"moorage.dev/moorage/internal/addon"
	"moorage.dev/moorage/internal/cli"
	"moorage.dev/moorage/internal/kubeproc"
)

func main() {
	kubeproc.RunChild()
	addon.RunChild()
	os.Exit(cli.Main())
}
