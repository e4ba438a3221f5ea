package apps

// Hosting is what the operator of a management cluster decides for the clusters that it hosts.
// A nil *Hosting stands for moorage up, which has no pods.
type Hosting struct {
	// Image is Moorage's own, for the certificate service beside each API server. A site's moorageImage wins.
	Image string
	// AutoscalerImage gets the tag for each cluster's version, unless it has a tag or a digest.
	AutoscalerImage string

	// DataStore names Kamaji's. This and the three images default to Kamaji's own choice.
	DataStore string
	// KubernetesRegistry holds kube-apiserver, kube-controller-manager and kube-scheduler.
	KubernetesRegistry string
	// KonnectivityServerImage and KonnectivityAgentImage have no tag: Kamaji adds one.
	KonnectivityServerImage, KonnectivityAgentImage string

	// KubeVirt offers that substrate where its provider is installed. No grant limits it, so the operator must ask.
	KubeVirt bool
	// ImageFactory and ChartRepository serve the clusters on KubeVirt, which have no site.
	ImageFactory, ChartRepository string
}
