// Package examples holds manifests to start from.
package examples

import _ "embed"

// Demo is what `moorage demo` applies.
//
//go:embed demo.yaml
var Demo string

// DemoVolume is what `moorage demo` then makes in that cluster.
//
//go:embed demo-volume.yaml
var DemoVolume string
