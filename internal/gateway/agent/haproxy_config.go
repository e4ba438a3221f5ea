package agent

import (
	"fmt"
	"net/netip"
	"strings"

	"moorage.dev/moorage/internal/gateway/protocol"
)

// haproxyHead takes the path of the socket over which a new process inherits the listeners of the old.
const haproxyHead = `global
	uid 65534
	gid 65534
	maxconn 8000
	hard-stop-after 12h
	stats socket %s mode 600 level admin expose-fd listeners

defaults
	mode tcp
	retries 3
	option redispatch 1
	option tcpka
	timeout connect 2s
	timeout client 1h
	timeout server 1h
	timeout client-fin 30s
	timeout server-fin 30s
	default-server inter 2s fastinter 500ms fall 2 rise 1
`

func haproxyConfig(balancers []protocol.Balancer, socket string) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, "\t"+format+"\n", args...) }
	fmt.Fprintf(&text, haproxyHead, socket)
	for _, b := range balancers {
		for _, port := range b.Ports {
			fmt.Fprintf(&text, "\nlisten %s-%d\n", b.Address, port.Listen)
			line("bind %s", netip.AddrPortFrom(b.Address, port.Listen))
			for _, source := range b.Sources {
				line("acl allowed src %s", source)
			}
			if len(b.Sources) > 0 {
				line("tcp-request connection reject unless allowed")
			}
			if b.Sticky {
				line("balance source")
				line("hash-type consistent")
			} else {
				line("balance roundrobin")
			}
			check := "check"
			if b.HealthPort != 0 {
				line("option httpchk GET /healthz")
				check = fmt.Sprintf("check port %d", b.HealthPort)
			}
			for _, node := range b.Nodes {
				line("server %s %s %s", node, netip.AddrPortFrom(node, port.Node), check)
			}
		}
	}
	return text.String()
}
