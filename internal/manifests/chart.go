package manifests

import (
	"embed"
	"io/fs"
)

//go:embed access crds policies rbac
var chartFiles embed.FS

// ChartFiles returns the folders that the Helm chart has links to.
func ChartFiles() fs.FS { return chartFiles }
