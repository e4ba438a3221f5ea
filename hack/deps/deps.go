package deps

import (
	_ "filippo.io/age"
	_ "github.com/google/nftables"
	_ "github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	_ "github.com/hashicorp/terraform-plugin-framework/providerserver"
	_ "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	_ "github.com/mdlayher/arp"
	_ "github.com/prometheus/client_golang/prometheus"
	_ "github.com/vishvananda/netlink"
	_ "go.universe.tf/metallb/api/v1beta1"
	_ "sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	_ "sigs.k8s.io/cluster-api/bootstrap/kubeadm/setup"
	_ "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	_ "sigs.k8s.io/cluster-api/cmd/clusterctl/cmd"
	_ "sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	_ "sigs.k8s.io/cluster-api/controlplane/kubeadm/setup"
	_ "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
)
