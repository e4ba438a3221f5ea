// Package apps turns what tenants write into what other controllers serve, and sums up how that is doing: a Kubernetes
// (cluster.go) and its KubernetesNodes (pool.go) become Cluster API's objects, and a VirtualPrivateCloud (vpc.go)
// becomes ProxmoxNetworks. The render files only build objects, and apply.go writes them.
package apps
