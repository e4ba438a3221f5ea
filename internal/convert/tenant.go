package convert

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	maxVMID = 999999999
	// A tenant whose machines name no VMIDs gets one of these blocks. Its name picks it, so that separate runs agree.
	firstBlock, blocks, blockSize = 100000, 900, 1000
	// stockStorage is where a stock Proxmox keeps disks.
	stockStorage = "local-lvm"
)

// tenant collects what one namespace's objects use.
type tenant struct {
	c    *converter
	name string
	// first is the object that notes about the tenant point at.
	first    field
	site     *site
	pool     *yaml.Node
	vmids    [][2]*yaml.Node
	storages []*yaml.Node
	networks []*network
	// offered has the clusters' addresses, which a NIC may or may not use.
	offered        []*addressing
	unknowns       map[string]*addressing
	toldOfTemplate map[string]bool
}

func (c *converter) tenantOf(o *object) *tenant {
	if i := slices.IndexFunc(c.tenants, func(t *tenant) bool { return t.name == o.namespace() }); i >= 0 {
		return c.tenants[i]
	}
	t := &tenant{c: c, name: o.namespace(), first: o.top(), unknowns: map[string]*addressing{}, toldOfTemplate: map[string]bool{}}
	if c.Namespace == "" && !o.top().peek("metadata", "namespace").set() {
		t.first.note("it names no namespace, so the ProxmoxTenant is for default; name another with -n")
	}
	c.tenants = append(c.tenants, t)
	return t
}

func (t *tenant) useSite(s *site, from field) {
	if t.site = cmp.Or(t.site, s); s != nil && s != t.site {
		from.note("a namespace is on one site, and %s is on %s; move this cluster to a namespace of its own", t.name, t.site.name)
	}
}

func (t *tenant) siteName() string {
	if t.site == nil {
		return t.c.Site
	}
	return t.site.name
}

func (t *tenant) usePool(f field) {
	switch pool := f.text(); {
	case pool == nil:
	case t.pool == nil:
		t.pool = pool
		f.note("this is now the pool of all of tenant %s, whose token may change every VM in it; the ProxmoxTenant's condition says how to hand it over", t.name)
	case t.pool.Value != pool.Value:
		f.drop("a tenant has one pool, and that of " + t.name + " is " + t.pool.Value)
	}
}

// grants returns the objects that the operator applies, each before those that need it.
func (c *converter) grants() []*yaml.Node {
	var roots, tenants []*yaml.Node
	for _, s := range c.sites {
		roots = append(roots, s.manifests()...)
	}
	for _, t := range c.tenants {
		tenants = append(tenants, t.manifest())
	}
	for _, i := range c.images {
		roots = append(roots, i.manifest())
	}
	return append(roots, tenants...)
}

func (t *tenant) manifest() *yaml.Node {
	switch c := t.c; {
	case t.site != nil || c.SiteExists:
	case len(c.sites) == 1:
		t.site = c.sites[0]
	default:
		t.first.note("no credentials are in the input, so tenant %s is on the site %s that `moorage setup` makes; name another with --site", t.name, c.Site)
	}
	for _, a := range t.offered {
		if a.granted == nil {
			a.source.drop("no NIC in the input uses these addresses, so their bridge is unknown; convert the machine templates in the same command")
		}
	}
	var networks []*yaml.Node
	for _, n := range t.networks {
		networks = append(networks, n.node())
	}
	t.settleStorages()
	return manifest("ProxmoxTenant", t.name, mapping(
		entry{"site", text(t.siteName())}, entry{"pool", t.pool}, entry{"vmids", t.vmidRange()},
		entry{"storages", clone(sequence(t.storages...))}, entry{"networks", sequence(networks...)},
	))
}

func (t *tenant) settleStorages() {
	var all []*yaml.Node
	for _, name := range t.c.Storages {
		all = append(all, text(name))
	}
	unnamed := slices.Contains(t.storages, nil) && all == nil
	all, t.storages = slices.Concat(all, t.storages, t.c.classStorages), nil
	for _, storage := range all {
		if storage != nil && !slices.ContainsFunc(t.storages, func(other *yaml.Node) bool { return other.Value == storage.Value }) {
			t.storages = append(t.storages, storage)
		}
	}
	if t.storages == nil {
		t.storages, unnamed = []*yaml.Node{text(stockStorage)}, true
	}
	if unnamed {
		t.first.note("machines that name no storage get %s, unless tenant %s also has their template's; name it with --storage", t.storages[0].Value, t.name)
	}
}

// vmidRange covers every machine's.
func (t *tenant) vmidRange() *yaml.Node {
	if t.vmids == nil {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(t.c.variables.unmask(t.name)))
		first := int64(firstBlock + hash.Sum32()%blocks*blockSize)
		t.first.note("no machine names its VMIDs, so tenant %s gets %d to %d", t.name, first, first+blockSize-1)
		return mapping(entry{"first", number(first)}, entry{"last", number(first + blockSize - 1)})
	}
	first, last := t.vmids[0][0], t.vmids[0][1]
	below := func(a, b *yaml.Node) bool {
		x, errX := strconv.Atoi(a.Value)
		y, errY := strconv.Atoi(b.Value)
		return errX == nil && errY == nil && x < y
	}
	for _, r := range t.vmids {
		if below(r[0], first) {
			first = r[0]
		}
		if below(last, r[1]) {
			last = r[1]
		}
	}
	t.first.note("tenant %s gets the VMIDs %s to %s, which must cover every machine's range, and one for each volume", t.name, first.Value, last.Value)
	return mapping(entry{"first", clone(first)}, entry{"last", clone(last)})
}
