package agent

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"go4.org/netipx"
	"golang.org/x/sys/unix"

	"moorage.dev/moorage/internal/gateway/protocol"
)

const (
	tableName = "moorage"
	// loopback is the index of that interface, and noInterface where the gateway's own packets come from.
	loopback, noInterface = 1, 0
	icmpProhibited        = 13
	// elementsPerMessage keeps a netlink attribute under its limit of 64 KiB.
	elementsPerMessage = 512
)

type match = []expr.Any

// ruleset is one nftables transaction. It is written through netlink, because a stock image has no nft program.
type ruleset struct {
	conn  *nftables.Conn
	table *nftables.Table
	err   error
}

// installFirewall replaces the rules at once. uplink is the index of that interface.
func installFirewall(config *protocol.Config, uplink int) error {
	conn, err := nftables.New()
	if err != nil {
		return err
	}
	r := &ruleset{conn: conn}
	accept, drop := verdict(expr.VerdictAccept), verdict(expr.VerdictDrop)
	fromUplink, toUplink := meta(expr.MetaKeyIIF, uplink), meta(expr.MetaKeyOIF, uplink)

	r.replaceTable(nftables.TableFamilyIPv6)
	r.rule(r.filter("input", nftables.ChainHookInput), meta(expr.MetaKeyIIF, loopback), accept)
	r.filter("forward", nftables.ChainHookForward)

	r.replaceTable(nftables.TableFamilyIPv4)
	var inside []netip.Prefix
	for _, subnet := range config.Subnets {
		inside = append(inside, subnet.Floating)
	}

	input := r.filter("input", nftables.ChainHookInput)
	r.rule(input, meta(expr.MetaKeyIIF, loopback), accept)
	r.rule(input, established(), accept)
	r.rule(input, fromUplink, r.among("inside", inside), drop)
	r.rule(input, carries(unix.IPPROTO_ICMP), accept)
	r.rule(input, carries(unix.IPPROTO_UDP), toPort(beatPort), accept)
	r.rule(input, carries(unix.IPPROTO_TCP), r.listeners(config.Balancers), accept)

	forward := r.filter("forward", nftables.ChainHookForward)
	r.rule(forward, toUplink, r.among("forbidden", config.Forbidden), match{&expr.Reject{Type: unix.NFT_REJECT_ICMP_UNREACH, Code: icmpProhibited}})
	r.rule(forward, established(), accept)
	r.rule(forward, fromUplink, drop)
	// NAT passes over a packet that belongs to no connection, which would then leave with its private address.
	r.rule(forward, toUplink, inState(expr.CtStateBitINVALID), drop)
	r.rule(forward, accept)

	nat := conn.AddChain(&nftables.Chain{
		Table: r.table, Name: "postrouting", Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookPostrouting, Priority: nftables.ChainPriorityNATSource,
	})
	r.rule(nat, meta(expr.MetaKeyIIF, noInterface), accept)
	r.rule(nat, toUplink, match{
		&expr.Immediate{Register: 1, Data: config.Uplink.Floating.Addr().AsSlice()},
		&expr.NAT{Type: expr.NATTypeSourceNAT, Family: unix.NFPROTO_IPV4, RegAddrMin: 1},
	})
	if r.err != nil {
		return r.err
	}
	return conn.Flush()
}

func (r *ruleset) replaceTable(family nftables.TableFamily) {
	r.table = &nftables.Table{Family: family, Name: tableName}
	r.conn.AddTable(r.table) // Deleting one that does not exist would fail.
	r.conn.DelTable(r.table)
	r.conn.AddTable(r.table)
}

// filter adds a chain that drops what no rule accepts.
func (r *ruleset) filter(name string, hook *nftables.ChainHook) *nftables.Chain {
	return r.conn.AddChain(&nftables.Chain{
		Table: r.table, Name: name, Type: nftables.ChainTypeFilter, Hooknum: hook, Priority: nftables.ChainPriorityFilter, Policy: new(nftables.ChainPolicyDrop),
	})
}

func (r *ruleset) rule(chain *nftables.Chain, parts ...match) {
	r.conn.AddRule(&nftables.Rule{Table: r.table, Chain: chain, Exprs: slices.Concat(parts...)})
}

// among matches a packet whose destination is in one of the prefixes.
func (r *ruleset) among(name string, prefixes []netip.Prefix) match {
	var builder netipx.IPSetBuilder
	for _, prefix := range prefixes {
		if prefix.Addr().Is4() {
			builder.AddPrefix(prefix.Masked())
		}
	}
	merged, err := builder.IPSet()
	r.note(err)
	var elements []nftables.SetElement
	for _, span := range merged.Ranges() {
		elements = append(elements, nftables.SetElement{Key: span.From().AsSlice()})
		if end := span.To().Next(); end.IsValid() {
			elements = append(elements, nftables.SetElement{Key: end.AsSlice(), IntervalEnd: true})
		}
	}
	return match{loadDestination(), r.lookup(&nftables.Set{Name: name, KeyType: nftables.TypeIPAddr, Interval: true}, elements)}
}

// listeners matches ports as well as addresses, since the guest's own programs listen on every address.
func (r *ruleset) listeners(balancers []protocol.Balancer) match {
	var elements []nftables.SetElement
	for _, b := range balancers {
		for _, port := range b.Ports {
			// Each part of a key fills whole registers of four bytes.
			elements = append(elements, nftables.SetElement{Key: append(binary.BigEndian.AppendUint16(b.Address.AsSlice(), port.Listen), 0, 0)})
		}
	}
	set := &nftables.Set{Name: "balancers", KeyType: nftables.MustConcatSetType(nftables.TypeIPAddr, nftables.TypeInetService)}
	return match{loadDestination(), loadPort(unix.NFT_REG32_01), r.lookup(set, elements)}
}

func (r *ruleset) lookup(set *nftables.Set, elements []nftables.SetElement) *expr.Lookup {
	set.Table = r.table
	r.note(r.conn.AddSet(set, nil))
	for some := range slices.Chunk(elements, elementsPerMessage) {
		r.note(r.conn.SetAddElements(set, some))
	}
	return &expr.Lookup{SourceRegister: 1, SetName: set.Name, SetID: set.ID}
}

func (r *ruleset) note(err error) {
	if r.err == nil {
		r.err = err
	}
}

func verdict(kind expr.VerdictKind) match { return match{&expr.Verdict{Kind: kind}} }

func equals(data []byte) *expr.Cmp { return &expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: data} }

func meta(key expr.MetaKey, index int) match {
	return match{&expr.Meta{Key: key, Register: 1}, equals(binary.NativeEndian.AppendUint32(nil, uint32(index)))}
}

func carries(transport byte) match {
	return match{&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, equals([]byte{transport})}
}

func loadDestination() *expr.Payload {
	return &expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: 16, Len: net.IPv4len}
}

func loadPort(register uint32) *expr.Payload {
	return &expr.Payload{DestRegister: register, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}
}

func toPort(port uint16) match {
	return match{loadPort(1), equals(binary.BigEndian.AppendUint16(nil, port))}
}

func established() match { return inState(expr.CtStateBitESTABLISHED | expr.CtStateBitRELATED) }

func inState(states uint32) match {
	none := make([]byte, 4)
	return match{
		&expr.Ct{Key: expr.CtKeySTATE, Register: 1},
		&expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: 4, Mask: binary.NativeEndian.AppendUint32(nil, states), Xor: none},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: none},
	}
}
