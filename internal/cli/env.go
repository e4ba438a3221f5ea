package cli

// The variables that `moorage sim` writes and `moorage setup` reads.
const (
	envURL    = "PROXMOX_URL"
	envToken  = "PROXMOX_TOKEN"
	envSecret = "PROXMOX_SECRET"
	envCAFile = "PROXMOX_CA_FILE"
)

// The variables that say where charts and images come from.
const (
	envImageFactory    = "MOORAGE_IMAGE_FACTORY"
	envAddons          = "MOORAGE_ADDONS"
	envChartRepository = "MOORAGE_CHART_REPOSITORY"
	envRegistryMirrors = "MOORAGE_REGISTRY_MIRRORS"
)
