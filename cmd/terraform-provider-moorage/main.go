// Command terraform-provider-moorage is the plugin that Terraform and OpenTofu start.
package main

import (
	"context"
	"fmt"
	"os"

	"moorage.dev/moorage/internal/terraform"
)

func main() {
	if err := terraform.Serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
