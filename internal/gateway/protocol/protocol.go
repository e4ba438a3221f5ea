// Package protocol is what a gateway and the management plane tell each other. A gateway's seed never changes, and its
// program may be of an earlier release, so nothing here may be renamed or change its meaning.
package protocol

import (
	"net/netip"
	"time"
)

const (
	// ServerName is in the management plane's certificate, whatever address it has.
	ServerName = "gateways.moorage.internal"
	// SyncPath takes a Report. It answers with the Config as soon as that is not the one received, or else with no content
	// after SyncWait.
	SyncPath = "/v1/sync"
	// SyncWait is how long a request for an unchanged Config is held.
	SyncWait = 20 * time.Second
	// ProgramPath serves Moorage as a tar archive, with its SHA-256 in DigestHeader.
	ProgramPath = "/v1/program"
	// DigestHeader holds that digest.
	DigestHeader = "Moorage-Sha256"
)

// Identity is the file in a gateway's seed that leads it to the management plane.
type Identity struct {
	// Endpoint is a host and a port.
	Endpoint string `json:"endpoint"`
	// CA is the only authority that the gateway trusts, in PEM.
	CA    string `json:"ca"`
	Token string `json:"token"`
}

// Config is all that one gateway does.
type Config struct {
	// Version is a digest of the other fields but Program.
	Version string `json:"version"`
	// Program is the digest of the archive that the gateway should run.
	Program string `json:"program,omitempty"`

	Name string `json:"name"`
	// Retiring makes the gateway leave the floating addresses to any other that is as fit.
	Retiring bool `json:"retiring,omitempty"`
	// Peers are the addresses of the VPC's other gateways, and PeerKey signs what they tell each other.
	Peers   []netip.Addr `json:"peers,omitempty"`
	PeerKey []byte       `json:"peerKey"`

	Uplink  Link    `json:"uplink"`
	Subnets []Link  `json:"subnets"`
	Routes  []Route `json:"routes,omitempty"`
	// Forbidden are destinations that nothing from the subnets is forwarded to.
	Forbidden []netip.Prefix `json:"forbidden,omitempty"`
	Balancers []Balancer     `json:"balancers,omitempty"`
}

// Link is one NIC.
type Link struct {
	// Own is the address that the seed gave it.
	Own netip.Addr `json:"own"`
	// Floating is held by one gateway at a time: a subnet's router, or on the uplink the source of all that leaves.
	Floating netip.Prefix `json:"floating"`
}

// Route leads to a next hop in one of the subnets.
type Route struct {
	To  netip.Prefix `json:"to"`
	Via netip.Addr   `json:"via"`
}

// Balancer forwards TCP from a floating address on the uplink to the nodes of a cluster.
type Balancer struct {
	Address netip.Addr   `json:"address"`
	Nodes   []netip.Addr `json:"nodes,omitempty"`
	Forwarding
}

// Forwarding is the part of a Balancer that comes from a Service. It has no text, since a tenant writes it.
type Forwarding struct {
	Ports []Port `json:"ports"`
	// HealthPort, if set, is where a node says over HTTP whether it has a pod of the Service.
	HealthPort uint16 `json:"healthPort,omitempty"`
	// Sources may connect. Empty means all.
	Sources []netip.Prefix `json:"sources,omitempty"`
	// Sticky keeps a client's connections on one node.
	Sticky bool `json:"sticky,omitempty"`
}

// Port pairs a port of the floating address with one of the nodes.
type Port struct {
	Listen uint16 `json:"listen"`
	Node   uint16 `json:"node"`
}

// Report is how a gateway stands.
type Report struct {
	// Version is that of the Config that it last acted on, and Program the digest of what it runs.
	Version string `json:"version"`
	Program string `json:"program,omitempty"`
	// Received and Offered are the Version and the Program of the last Config that it got, which it may still be working on.
	Received string `json:"received,omitempty"`
	Offered  string `json:"offered,omitempty"`
	// Holding says that it has the floating addresses.
	Holding bool `json:"holding"`
	// RoutingError and BalancingError say why that part of the Config is not in force.
	RoutingError   string `json:"routingError,omitempty"`
	BalancingError string `json:"balancingError,omitempty"`
}
