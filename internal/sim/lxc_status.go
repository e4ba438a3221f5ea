package sim

import "maps"

func (g *guest) describeContainer() object {
	f := g.figures()
	entry := f.describe().setText("tags", g.config["tags"]).setText("lock", g.config["lock"])
	delete(entry, "memhost")
	maps.Copy(entry, object{
		"vmid": g.id, "type": "lxc", "cpus": f.cpus, "diskread": 0, "diskwrite": 0, "swap": 0, "maxswap": int64(g.config.integer("swap")) * mib,
	})
	if f.template {
		entry["template"] = 1
	}
	return entry
}

func readContainerStatus(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	status := g.describeContainer()
	status["ha"] = object{"managed": 0}
	return status, nil
}

func listContainerInterfaces(c *call) (any, error) {
	g, err := c.findGuest()
	if err == nil && g.running() {
		err = unmodelled("a running container's interfaces")
	}
	return nil, err
}
