package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const guestPath = " /nodes/{node}/qemu/{vmid}"

func configRoutes() []route {
	audit := onGuest("VM.Audit")
	configure := onGuest(strings.Fields(`VM.Config.Disk VM.Config.CDROM VM.Config.CPU VM.Config.Memory VM.Config.Network
		VM.Config.HWType VM.Config.Options VM.Config.Cloudinit`)...)
	changes := schemaOf(options).with(schema{
		"delete": text, "revert": text, "force": boolean.requiring("delete"), "digest": text.upTo(40), "skiplock": boolean,
	})
	return []route{
		{endpoint: "GET" + guestPath + "/config", allow: audit, run: readConfig, params: schema{"current": boolean}},
		{endpoint: "GET" + guestPath + "/pending", allow: audit, run: readPending},
		{endpoint: "PUT" + guestPath + "/config", allow: configure, run: updateConfig, params: changes},
		{endpoint: "POST" + guestPath + "/config", allow: configure, run: updateConfigInTask, params: changes},
		{endpoint: "GET" + guestPath + "/cloudinit/dump", allow: audit, run: dumpCloudInit, params: schema{"type": oneOf("user").required()}},
	}
}

func readConfig(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	config := g.config
	if !c.params.flag("current") {
		config = g.next()
	}
	answer := object{"digest": g.digest()}
	for key, value := range config {
		answer[key] = g.typed(key, value)
	}
	return answer, nil
}

func readPending(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	list := []object{{"key": "digest", "value": g.digest()}}
	for _, key := range union(append(sortedKeys(g.config), sortedKeys(g.pending)...), "") {
		entry := object{"key": key}
		if g.config.has(key) {
			entry["value"] = g.typed(key, g.config[key])
		}
		if g.pending.has(key) {
			entry["pending"] = g.typed(key, g.pending[key])
		}
		if force, ok := g.deleting[key]; ok {
			entry["delete"] = 1 + digit(force)
		}
		list = append(list, entry)
	}
	return list, nil
}

// update is a config change that has passed the checks which come before the file lock.
type update struct {
	set            values
	delete, revert []string
}

func updateConfig(c *call) (any, error) {
	u, err := c.planUpdate()
	if err != nil {
		return nil, err
	}
	return nil, c.withGuest(u.apply, c.sameDigest, unlockedConfig)
}

func updateConfigInTask(c *call) (any, error) {
	u, err := c.planUpdate()
	if err != nil {
		return nil, err
	}
	return c.guestTask("qmconfig", u.apply, c.sameDigest, unlockedConfig), nil
}

func (c *call) planUpdate() (update, error) {
	settings, err := c.settings()
	u := update{set: settings, delete: c.params.list("delete"), revert: c.params.list("revert")}
	if err = cmp.Or(err, c.refuseRootOptions(), u.checkKeys()); err != nil {
		return u, err
	}
	_, guestErr := c.checkedGuest(c.sameDigest, unlockedConfig, u.checkBalloon)
	return u, cmp.Or(
		c.requireOptions(slices.Concat(u.delete, u.revert, sortedKeys(u.set))),
		c.checkDrives(u.set), c.requireBridges(u.set), guestErr)
}

func (u update) checkKeys() error {
	if len(u.set)+len(u.delete)+len(u.revert) == 0 {
		return failf("no options specified")
	}
	for verb, keys := range map[string][]string{"delete": u.delete, "revert": u.revert} {
		for _, key := range keys {
			if u.set.has(key) {
				return badParam("delete", "you can't use '-%s' and -%s %[1]s' at the same time", key, verb)
			}
			if _, known := options[key]; !known {
				return badParam(verb, "unknown option '%s'", key)
			}
		}
	}
	return nil
}

func (u update) checkBalloon(g *guest) error {
	config := g.next()
	maps.Copy(config, u.set)
	if (u.set.has("memory") || u.set.has("balloon")) && config.integer("balloon") > memoryMiB(config) {
		return failf("balloon value too large (must be smaller than assigned memory)")
	}
	return nil
}

// apply stages one key after another and then applies them. As in Proxmox, a failure leaves the keys
// before it pending.
func (u update) apply(c *call, g *guest) error {
	duration := c.diskLatency(u.set)
	if c.task != nil {
		duration = cmp.Or(duration, c.latency.Task)
	}
	if err := c.work(duration); err != nil {
		return err
	}
	for _, key := range u.revert {
		c.unstage(g, key)
	}
	for _, key := range u.delete {
		if err := c.stageDeletion(g, key); err != nil {
			return err
		}
	}
	for _, key := range sortedKeys(u.set) {
		if err := u.stage(c, g, key); err != nil {
			return err
		}
	}
	return c.applyPending(g, slices.Concat(u.delete, sortedKeys(u.set)))
}

// requireValue makes the checks that depend on a value, which hold for the old one as for the new.
func (c *call) requireValue(key, value string) error {
	switch {
	case key == "tags":
		return c.require(vmPath(c.vmid()), "VM.Config.Options")
	case family(key) == "net":
		return c.requireBridges(values{key: value})
	case !isDrive(key):
		return c.requireHostDevice(key, value)
	}
	switch d := parseDrive(key, value); {
	case d.isCloudInit():
		return cmp.Or(c.requireOnGuest("VM.Config.Cloudinit"), c.requireOnGuest("VM.Config.CDROM"))
	case d.isCDROM():
		return c.requireOnGuest("VM.Config.CDROM")
	}
	return c.requireOnGuest("VM.Config.Disk")
}

func (u update) stage(c *call, g *guest, key string) error {
	value := u.set[key]
	for _, v := range []string{g.config[key], value} {
		if v == "" {
			continue
		}
		if err := c.requireValue(key, v); err != nil {
			return err
		}
	}
	switch {
	case value == "":
		return c.stageDeletion(g, key)
	case key == "boot":
		for _, device := range parseBootOrder(value) {
			if !g.next().has(device) && !u.set.has(device) {
				return failf("invalid bootorder: device '%s' does not exist'", device)
			}
		}
	case isDrive(key) && !isUnused(key):
		d := parseDrive(key, value)
		if _, err := c.provide(d, g.next()); err != nil {
			return err
		}
		order := parseBootOrder(g.next()["boot"])
		if d.isCDROM() && len(order) > 0 && !slices.Contains(order, key) && !u.set.has("boot") {
			g.pending["boot"] = printBootOrder(append(order, key))
		}
		value = d.String()
	}
	if g.pending[key] != value {
		c.unstage(g, key)
	}
	g.pending[key] = value
	return nil
}

func (c *call) stageDeletion(g *guest, key string) error {
	value := cmp.Or(g.config[key], g.pending[key])
	if value == "" {
		c.logf("cannot delete '%s' - not set in current configuration!", key)
		return nil
	}
	var protected error
	if isUnused(key) {
		protected = g.checkUnprotected("can't remove unused disk '" + parseDrive(key, value).file() + "'")
	} else if isDrive(key) {
		protected = g.checkUnprotected("can't remove drive '" + key + "'")
	}
	if err := cmp.Or(protected, c.requireValue(key, value)); err != nil {
		return err
	}
	if isUnused(key) {
		return c.removeKey(g, key, true)
	}
	if order, had := bootOrderWithout(g.next()["boot"], key); had {
		g.pending["boot"] = order
	}
	if c.unstage(g, key); g.config.has(key) {
		g.deleting[key] = c.params.flag("force")
	}
	return nil
}
