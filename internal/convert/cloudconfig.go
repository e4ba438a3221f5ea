package convert

import (
	"encoding/base64"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/document"
)

const cloudConfigKey = "config.yaml"

// isCloudConfig also holds for Helm values with one under config, and for the file of CAPPX's cloud controller.
func isCloudConfig(root *yaml.Node) bool {
	if document.Child(root, "kind") != nil {
		return false
	}
	return document.Child(root, "clusters") != nil || document.Child(document.Child(root, "config"), "clusters") != nil ||
		document.Child(document.Child(root, "proxmox"), "url") != nil
}

func (c *converter) cloudConfig(config field) {
	if values := config.get("config"); values.set() {
		config = values
	}
	if f := config.get("proxmox"); f.set() {
		user, password := f.get("user").text(), f.get("password").set()
		c.siteFor(login{from: f, url: f.get("url").text(), tokenID: f.get("tokenID").text(), token: f.get("secret").text(), password: user != nil || password, unverified: true})
	}
	for _, f := range config.get("clusters").items() {
		f.get("token_id_file").drop("Moorage reads tokens from Secrets")
		f.get("token_secret_file").drop("Moorage reads tokens from Secrets")
		user, password := f.get("username").text(), f.get("password").set()
		c.siteFor(login{
			from: f, url: f.get("url").text(), region: f.get("region").text(), insecure: f.get("insecure").flag(),
			tokenID: f.get("token_id").text(), token: f.get("token_secret").text(), password: user != nil || password,
		})
	}
	features := config.get("features")
	features.get("provider").drop("new Nodes get proxmox://UUID, and adopted ones keep their provider ID")
	features.get("controllerVmID").drop("each volume has a holder VM of its own")
	features.get("controllerVMID").drop("each volume has a holder VM of its own")
	features.get("force_update_labels").drop("a Node's labels are always kept true")
	if group := features.get("ha_group"); group.on() {
		group.drop("a zone is a host, or one of the ProxmoxCluster's failureDomains")
	}
	// The docs show the network's keys beside it.
	for _, key := range []string{"network", "mode", "ipv6_support_disabled", "external_ip_cidrs", "ip_sort_order"} {
		features.get(key).drop("a Node's addresses are those allocated to its machine, the NIC with nodeIP first")
	}
}

// cloudConfigSecret converts a Secret that holds a cloud-config, and leaves any other as it is.
func (c *converter) cloudConfigSecret(o *object) {
	source := o.top().peek("stringData", cloudConfigKey)
	content := source.value()
	if !source.set() {
		source = o.top().peek("data", cloudConfigKey)
		decoded, _ := base64.StdEncoding.DecodeString(source.value()) // What is not base64 is no cloud-config.
		content = c.variables.mask(string(decoded))
	}
	trees, err := document.ParseTrees(o.file, content)
	if err != nil || len(trees) != 1 || !isCloudConfig(trees[0].Root) {
		return
	}
	// A kubeconfig has clusters too.
	config := field{o: o, path: source.path, node: trees[0].Root, line: source.line}
	if clusters := config.peek("clusters").node; clusters != nil && (len(clusters.Content) == 0 || document.Child(clusters.Content[0], "region") == nil) {
		return
	}
	walk(config.node, func(node *yaml.Node) { node.Line = source.line })
	o.omitted = true
	secretValue(o, cloudConfigKey)
	c.cloudConfig(config)
}
