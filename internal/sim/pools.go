package sim

import (
	"path"
	"strconv"
	"unicode"
)

// Pool is a resource pool. Each Guest names the pool that it is in.
type Pool struct {
	Comment string
}

func poolRoutes() []route {
	allocate := privilege("/pool/{poolid}", "Pool.Allocate")
	named := schema{"poolid": poolID.required()}
	changes := schema{"comment": text, "vms": listOf(vmID), "delete": boolean, "allow-move": boolean}
	return []route{
		{endpoint: "GET /pools", allow: anyone, run: listPools, params: schema{"poolid": poolID}},
		{endpoint: "POST /pools", allow: allocate, run: createPool, params: named.with(schema{"comment": text})},
		{endpoint: "PUT /pools", allow: allocate, run: updatePool, params: named.with(changes)},
		{endpoint: "DELETE /pools", allow: allocate, run: deletePool, params: named},
		{endpoint: "GET /pools/{poolid}", allow: privilege("/pool/{poolid}", "Pool.Audit"), run: readPool},
		{endpoint: "PUT /pools/{poolid}", allow: allocate, run: updatePool, params: changes},
		{endpoint: "DELETE /pools/{poolid}", allow: allocate, run: deletePool},
	}
}

func (a accessConfig) checkPool(name string) error {
	if _, ok := a.pools[name]; !ok {
		return failf("pool '%s' does not exist", name)
	}
	return nil
}

// checkTargetPool checks the pool, if any, that a new guest is to join.
func (c *call) checkTargetPool() error {
	if err := c.access.checkPool(c.params["pool"]); err != nil && c.params.has("pool") {
		return forbidden(err.Error())
	}
	return nil
}

// joinTargetPool is the last step of creating a guest. The pool may have gone meanwhile.
func (c *call) joinTargetPool(g *guest) {
	if c.access.checkPool(c.params["pool"]) == nil {
		g.pool = c.params["pool"]
	}
}

func (s *Server) describePool(name string) object {
	stats, members := s.currentStatistics(), []object{}
	for _, id := range sortedKeys(s.guests) {
		if g := s.guests[id]; g.pool == name {
			members = append(members, stats.describeGuest(g))
		}
	}
	return object{"poolid": name, "members": members}.setText("comment", s.access.pools[name].Comment)
}

func listPools(c *call) (any, error) {
	// Proxmox checks Pool.Audit for a named pool, and ignores the result.
	if name := c.params["poolid"]; name != "" {
		return []object{c.describePool(name)}, c.access.checkPool(name)
	}
	list := []object{}
	for _, name := range sortedKeys(c.access.pools) {
		if c.can("/pool/"+name, "Pool.Audit") {
			list = append(list, object{"poolid": name}.setText("comment", c.access.pools[name].Comment))
		}
	}
	return list, nil
}

func readPool(c *call) (any, error) {
	return c.describePool(c.params["poolid"]), c.access.checkPool(c.params["poolid"])
}

func createPool(c *call) (any, error) {
	name := c.params["poolid"]
	parent := path.Dir(name)
	switch {
	case c.access.checkPool(name) == nil:
		return nil, failf("create pool failed: pool '%s' already exists", name)
	case parent != "." && c.access.checkPool(parent) != nil:
		return nil, failf("create pool failed: parent '%s' of pool '%s' does not exist", parent, name)
	case !unicode.IsLetter(rune(path.Base(name)[0])):
		return nil, failf("create pool failed: pool name must start with a letter")
	}
	c.access.pools[name] = Pool{Comment: c.params["comment"]}
	return nil, nil
}

func updatePool(c *call) (any, error) {
	name := c.params["poolid"]
	if err := c.access.checkPool(name); err != nil {
		return nil, failedTo("update pools failed:", err)
	}
	var guests []*guest
	for _, id := range c.params.list("vms") {
		vmid, _ := strconv.Atoi(id)
		if c.guests[vmid] == nil {
			return nil, unmodelled("pool members that do not exist")
		}
		if err := c.checkPoolChange(c.guests[vmid], name); err != nil {
			return nil, failedTo("update pools failed:", err)
		}
		guests = append(guests, c.guests[vmid])
	}
	for _, g := range guests {
		if g.pool = name; c.params.flag("delete") {
			g.pool = ""
		}
	}
	if c.params.has("comment") {
		c.access.pools[name] = Pool{Comment: c.params["comment"]}
	}
	return nil, nil
}

func (c *call) checkPoolChange(g *guest, pool string) error {
	if err := c.requireGranting(vmPath(g.id)); err != nil {
		return err
	}
	leaving := c.params.flag("delete")
	switch {
	case leaving && g.pool != pool:
		return failf("VM %d is not a pool member", g.id)
	case leaving || g.pool == "":
		return nil
	case g.pool == pool:
		return failf("VM %d is already a pool member", g.id)
	case !c.params.flag("allow-move"):
		return failf("VM %d belongs already to pool '%s' and 'allow-move' is not set", g.id, g.pool)
	}
	return c.require("/pool/"+g.pool, "Pool.Allocate")
}

func deletePool(c *call) (any, error) {
	name := c.params["poolid"]
	if err := c.access.checkPool(name); err != nil {
		return nil, failedTo("delete pool failed:", err)
	}
	for _, other := range sortedKeys(c.access.pools) {
		if path.Dir(other) == name {
			return nil, failf("delete pool failed: pool '%s' is not empty (contains pool '%s')", name, other)
		}
	}
	for _, id := range sortedKeys(c.guests) {
		if c.guests[id].pool == name {
			return nil, failf("delete pool failed: pool '%s' is not empty (contains VM %d)", name, id)
		}
	}
	delete(c.access.pools, name)
	c.access.revokePath("/pool/" + name)
	return nil, nil
}
