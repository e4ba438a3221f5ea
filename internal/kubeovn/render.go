// Package kubeovn makes a VPC and its subnets objects of Kube-OVN, so that pods can share a VLAN with guests.
package kubeovn

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"moorage.dev/moorage/api/v1alpha1"
)

// Finalizer holds a ProxmoxNetwork, and so its VLAN, while Kube-OVN may have pods there.
const Finalizer = "moorage.dev/kube-ovn"

// With v1alpha1.VPCLabel, namespaceLabel says whose an object is. Most cannot have an owner, being cluster-scoped.
const namespaceLabel = "moorage.dev/namespace"

var (
	vpcKind        = schema.GroupVersionKind{Group: "kubeovn.io", Version: "v1", Kind: "Vpc"}
	vlanKind       = vpcKind.GroupVersion().WithKind("Vlan")
	subnetKind     = vpcKind.GroupVersion().WithKind("Subnet")
	attachmentKind = schema.GroupVersionKind{Group: "k8s.cni.cncf.io", Version: "v1", Kind: "NetworkAttachmentDefinition"}
)

// VPC is what Kube-OVN is to have of a VirtualPrivateCloud. Without subnets, that is nothing.
type VPC struct {
	Namespace, Name string
	Subnets         []Subnet
	// Routes are for the overlay subnets' router.
	Routes []Route
}

// Subnet is an overlay, or with a VLAN an underlay.
type Subnet struct {
	Name string
	CIDR netip.Prefix
	// Allow may reach an overlay.
	Allow []string

	// Provider names the ProviderNetwork of VLAN.
	Provider  string
	VLAN, MTU int32
	// Gateway is routed by Moorage's gateway guests, if there are any.
	Gateway string
	// Guests are ranges first-last that pods do not get.
	Guests []string
}

// Route is a static route.
type Route struct {
	CIDR    string `json:"cidr"`
	NextHop string `json:"nextHopIP"`
}

// The parts of Kube-OVN's specs that Moorage sets.
type (
	vpcSpec struct {
		Namespaces   []string      `json:"namespaces"`
		StaticRoutes []staticRoute `json:"staticRoutes,omitempty"`
	}
	staticRoute struct {
		Route  `json:",inline"`
		Policy string `json:"policy"`
	}
	vlanSpec struct {
		ID       int32  `json:"id"`
		Provider string `json:"provider"`
	}
	subnetSpec struct {
		VPC                 string   `json:"vpc"`
		Protocol            string   `json:"protocol"`
		CIDRBlock           string   `json:"cidrBlock"`
		Provider            string   `json:"provider"`
		EnableLB            bool     `json:"enableLb"`
		Private             bool     `json:"private"`
		AllowSubnets        []string `json:"allowSubnets,omitempty"`
		VLAN                string   `json:"vlan,omitempty"`
		Gateway             string   `json:"gateway,omitempty"`
		DisableGatewayCheck bool     `json:"disableGatewayCheck,omitempty"`
		ExcludeIPs          []string `json:"excludeIps,omitempty"`
		MTU                 int32    `json:"mtu,omitempty"`
	}
	attachmentSpec struct {
		Config string `json:"config"`
	}
)

// The names are Cozystack's, so that pods' annotations carry over.
func (v VPC) id() string {
	return fmt.Sprintf("vpc-%x", sha256.Sum256([]byte(v.Namespace+"/virtualprivatecloud-"+v.Name)))[:len("vpc-")+6]
}

// SubnetID names a subnet's Subnet, Vlan and NetworkAttachmentDefinition.
func (v VPC) SubnetID(subnet string) string {
	return fmt.Sprintf("subnet-%x", sha256.Sum256([]byte(v.Namespace+"/"+v.id()+"/"+subnet)))[:len("subnet-")+8]
}

func (v VPC) labels() map[string]string {
	return map[string]string{namespaceLabel: v.Namespace, v1alpha1.VPCLabel: v.Name}
}

// render returns the objects, each after those that it refers to.
func (v VPC) render() []*unstructured.Unstructured {
	if len(v.Subnets) == 0 {
		return nil
	}
	router := vpcSpec{Namespaces: []string{v.Namespace}}
	for _, route := range v.Routes {
		router.StaticRoutes = append(router.StaticRoutes, staticRoute{Route: route, Policy: "policyDst"})
	}
	objects := []*unstructured.Unstructured{object(v, vpcKind, v.id(), router)}
	for _, subnet := range v.Subnets {
		objects = append(objects, v.renderSubnet(subnet)...)
	}
	return objects
}

func (v VPC) renderSubnet(subnet Subnet) []*unstructured.Unstructured {
	id := v.SubnetID(subnet.Name)
	spec := subnetSpec{VPC: v.id(), Protocol: "IPv4", CIDRBlock: subnet.CIDR.Masked().String(), Provider: id + "." + v.Namespace + ".ovn"}
	if subnet.CIDR.Addr().Is6() {
		spec.Protocol = "IPv6"
	}
	var objects []*unstructured.Unstructured
	if subnet.VLAN == 0 {
		spec.Private, spec.AllowSubnets = true, subnet.Allow
	} else {
		// Without logicalGateway the switch gets no router port, whose ARP replies would not reach the VLAN. A pod
		// must start even if the VPC has no gateway.
		spec.VLAN, spec.Gateway, spec.MTU, spec.DisableGatewayCheck = id, subnet.Gateway, subnet.MTU, true
		spec.ExcludeIPs = []string{subnet.Gateway}
		for _, guests := range subnet.Guests {
			spec.ExcludeIPs = append(spec.ExcludeIPs, strings.Replace(guests, "-", "..", 1))
		}
		objects = append(objects, object(v, vlanKind, id, vlanSpec{ID: subnet.VLAN, Provider: subnet.Provider}))
	}
	config, err := json.Marshal(map[string]string{
		"cniVersion": "0.3.1", "type": "kube-ovn", "server_socket": "/run/openvswitch/kube-ovn-daemon.sock", "provider": spec.Provider,
	})
	utilruntime.Must(err)
	attachment := object(v, attachmentKind, id, attachmentSpec{Config: string(config)})
	attachment.SetNamespace(v.Namespace)
	return append(objects, object(v, subnetKind, id, spec), attachment)
}

func object[Spec any](v VPC, kind schema.GroupVersionKind, name string, spec Spec) *unstructured.Unstructured {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	utilruntime.Must(err)
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": content}}
	obj.SetGroupVersionKind(kind)
	obj.SetName(name)
	obj.SetLabels(v.labels())
	return obj
}
