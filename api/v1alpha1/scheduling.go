package v1alpha1

// SiteScheduling says how guests are placed on the site's hosts.
type SiteScheduling struct {
}
