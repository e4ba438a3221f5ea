package validate_test

import (
	"fmt"
	"strings"
)

func vpc(spec string) string {
	return apps + "kind: VirtualPrivateCloud\n" + named + "spec: {" + spec + "}\n"
}

func subnet(fields string) string { return vpc("subnets: [{name: a, " + fields + "}]") }

func vmRange(cidr, addresses string) string {
	return subnet("cidr: " + cidr + ", proxmox: {vmRange: " + addresses + "}")
}

func zone(spec string) string {
	return ours + "kind: ProxmoxNetworkZone\n" + named + "spec: {site: lab, bridge: vmbr1, " + spec + "}\n"
}

// series joins n items, each with its number in place of every #.
func series(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ", ")
}

const (
	badRange   = `spec.subnets\[0\].proxmox.vmRange: must rise, and lie strictly between.*`
	oneSubnet  = "subnets: [{name: a, cidr: 10.0.0.0/24, proxmox: {}}]"
	someRange  = "addresses: [10.0.0.10], prefix: 24"
	withEgress = ", egress: {enabled: true}"
)

var networkCases = []testCase{
	{"empty VPC", apps + "kind: VirtualPrivateCloud\n" + named, ""},
	{"empty strings are unset", subnet(`cidr: 10.0.0.0/24, allowSubnets: [], proxmox: {zone: "", vmRange: ""}`), ""},
	{"overlay without cidr", subnet(""), ""},
	{"IPv6 overlay", subnet("cidr: '2001:db8::/64'"), ""},
	{"VLAN without cidr", subnet("proxmox: {}"), `spec.subnets\[0\].cidr: is required.*`},
	{"IPv6 VLAN", subnet("cidr: '2001::/16', proxmox: {}"), `spec.subnets\[0\].cidr: must be IPv4.*`},
	{"prefix too short", subnet("cidr: 10.0.0.0/7, proxmox: {}"), `spec.subnets\[0\].cidr: must be IPv4 with a prefix from /8 to /28.*`},
	{"prefix too long", subnet("cidr: 10.0.0.0/29, proxmox: {}"), `spec.subnets\[0\].cidr: must be IPv4 with a prefix from /8 to /28.*`},
	{"host bits", subnet("cidr: 10.0.0.1/24, proxmox: {}"), `spec.subnets\[0\].cidr: has host bits set.*`},
	{"loopback", subnet("cidr: 127.0.0.0/24, proxmox: {}"), `spec.subnets\[0\].cidr: must not be a loopback.*`},
	{"no CIDR", subnet("cidr: ten, proxmox: {}"), `spec.subnets\[0\].cidr: "ten": must be a CIDR.*`},
	{"widest range in a /28", vmRange("10.0.0.16/28", "10.0.0.18-10.0.0.30"), ""},
	{"widest range in a /8", vmRange("10.0.0.0/8", "10.0.0.2-10.255.255.254"), ""},
	{"range with the gateway", vmRange("10.0.0.16/28", "10.0.0.17-10.0.0.30"), badRange},
	{"range with the broadcast address", vmRange("10.0.0.0/23", "10.0.0.2-10.0.1.255"), badRange},
	{"reversed range", vmRange("10.0.0.0/24", "10.0.0.100-10.0.0.20"), badRange},
	{"range elsewhere", vmRange("10.0.0.0/24", "10.0.1.10-10.0.1.20"), badRange},
	{"no range", vmRange("10.0.0.0/24", "10.0.0.10"), `spec.subnets\[0\].proxmox.vmRange: "10.0.0.10": must be a range.*`},
	{"subnet twice", vpc("subnets: [{name: a}, {name: a}]"), `spec.subnets\[1\]: Duplicate value.*`},
	{"next hop inside", vpc(oneSubnet + ", routes: [{cidr: 0.0.0.0/0, nextHopIP: 10.0.0.9}]"), ""},
	{"next hop outside", vpc(oneSubnet + ", routes: [{cidr: 0.0.0.0/0, nextHopIP: 169.254.0.1}]"), `spec.routes: each nextHopIP must lie in.*`},
	{"next hop at a peer", vpc("peers: [{vpcName: b, tenantNamespace: c}], routes: [{cidr: 10.1.0.0/16, nextHopIP: 169.254.0.1}]"), ""},
	{"egress without a VLAN", vpc("subnets: [{name: a}]" + withEgress), `spec.egress.enabled: needs a subnet with a proxmox key.*`},
	{"egress in two zones", vpc("subnets: [" + series(2, "{name: s#, cidr: 10.0.#.0/24, proxmox: {zone: z#}}") + "]" + withEgress), `spec.egress.enabled: needs all subnets in one zone.*`},
	{"egress for too many", vpc("subnets: [" + series(32, "{name: s#, cidr: 10.0.#.0/24, proxmox: {}}") + "]" + withEgress), `spec.egress.enabled: a gateway routes at most 31.*`},
	{"largest VPC", vpc("subnets: [" + series(256, "{name: s#, cidr: 10.0.#.0/24, proxmox: {vmRange: 10.0.#.2-10.0.#.9}}") +
		"], routes: [" + series(64, "{cidr: 10.1.#.0/24, nextHopIP: 10.0.255.2}") + "]"), ""},

	{"filter with DHCP", strings.Replace(tenant, "prefix: 24", "prefix: 24, dhcp: true, addressFilter: true", 1), `spec.networks\[0\].addressFilter: cannot know.*`},

	{"zone", zone(`vlanRanges: ["120", 200-4094], reservedVLANs: [201]`), ""},
	{"falling VLANs", zone("vlanRanges: [200-100]"), `spec.vlanRanges\[0\]: "200-100": must be a VLAN from 2 to 4094.*`},
	{"default VLAN", zone("vlanRanges: [1-100]"), `spec.vlanRanges\[0\]: "1-100": must be a VLAN from 2 to 4094.*`},
	{"VLAN pinned twice", zone("staticAssignments: [" + series(2, "{namespace: a, vpc: a, subnet: s#, vlan: 7}") + "]"), `spec.staticAssignments: a VLAN can be pinned once`},
	{"VLAN named twice", zone("networks: [" + series(2, "{namespace: a, name: n#, vlan: 7, "+someRange+"}") + "]"), `spec.networks: each network needs a VLAN of its own`},
	{"named VLAN reserved", zone("reservedVLANs: [7], networks: [{namespace: a, name: a, vlan: 7, " + someRange + "}]"), `spec.networks: a named network's VLAN must not be reserved.*`},
	{"largest zone", zone("reservedVLANs: [" + series(256, "1#") + "], staticAssignments: [" + series(100, "{namespace: a, vpc: a, subnet: s#, vlan: 2#0}") +
		"], networks: [" + series(100, "{namespace: a, name: n#, vlan: 2#1, "+someRange+"}") + "]"), ""},
}
