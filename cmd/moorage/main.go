// Command moorage runs multi-tenant Kubernetes on Proxmox VE.
package main

import (
	"os"

	"moorage.dev/moorage/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
