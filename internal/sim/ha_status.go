package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

func readHAStatus(c *call) (any, error) {
	local, now := c.host.Name, time.Now()
	if c.noQuorum {
		return []object{{"id": "quorum", "type": "quorum", "node": local, "quorate": 0, "status": "No quorum on node '" + local + "'!"}}, nil
	}
	list := []object{{"id": "quorum", "type": "quorum", "node": local, "quorate": 1, "status": "OK"}}
	if !c.manager.started {
		return list, nil
	}
	agent := func(id, kind, node, state string) {
		list = append(list, object{"id": id, "type": kind, "node": node, "timestamp": now.Unix(), "status": fmt.Sprintf("%s (%s, %s)", node, state, now.Format(time.ANSIC))})
	}
	agent("master", "master", local, "active")
	active, idle := "active", "idle"
	if c.major >= 9 {
		list = append(list, object{"id": "fencing", "type": "fencing", "node": local, "armed-state": "armed", "status": "armed (CRM watchdog active)"})
		active, idle = "active, watchdog active", "idle, watchdog standby"
	}
	for _, h := range c.hosts {
		state := idle
		if h.offline {
			state = "old timestamp - dead?"
		} else if slices.ContainsFunc(c.guestsOn(h), c.managed) {
			state = active
		}
		agent("lrm:"+h.Name, "lrm", h.Name, state)
	}
	for _, id := range sortedKeys(c.ha.resources) {
		if g := c.guests[id]; g != nil {
			list = append(list, c.describeService(g))
		}
	}
	return list, nil
}

func (s *Server) describeService(g *guest) object {
	entry, state := s.ha.resources[g.id], cmp.Or(s.manager.states[g.id], "queued")
	service := object{
		"id": "service:" + entry["sid"], "type": "service", "sid": entry["sid"], "node": g.host.Name, "state": state,
		"request_state": s.wish(g), "status": fmt.Sprintf("%s (%s, %s)", entry["sid"], g.host.Name, state),
		"max_restart": entry.integerOr("max_restart", 1), "max_relocate": entry.integerOr("max_relocate", 1),
	}
	if s.major >= 9 {
		service["failback"] = entry.integerOr("failback", 1)
	}
	return service.setText("crm_state", s.manager.states[g.id]).setText("group", entry["group"])
}
