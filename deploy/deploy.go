// Package deploy holds the packages that install Moorage.
package deploy

import "embed"

// Files has the folders chart and monitoring. Links cannot be embedded, so the chart lacks its folder files.
//
//go:embed chart/Chart.yaml chart/values.yaml all:chart/templates monitoring
var Files embed.FS
