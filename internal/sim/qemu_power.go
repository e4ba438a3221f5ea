package sim

import (
	"cmp"
	"slices"
	"time"
)

const defaultShutdownSeconds = 60

func powerRoutes() []route {
	const status = "POST" + guestPath + "/status/"
	allow := both(onGuest("VM.PowerMgmt"), (*call).refuseRootOptions)
	timeout := schema{"timeout": integer.atLeast(0)}
	common := timeout.with(schema{"skiplock": boolean})
	return []route{
		{endpoint: status + "start", allow: allow, run: orHA("started", startGuest), params: common},
		{endpoint: status + "stop", allow: allow, run: orHA("stopped", stopGuest), params: common.with(schema{"keepActive": boolean, "overrule-shutdown": boolean})},
		{endpoint: status + "shutdown", allow: allow, run: orHA("stopped", shutDownGuest), params: common.with(schema{"keepActive": boolean, "forceStop": boolean})},
		{endpoint: status + "reboot", allow: allow, run: rebootGuest, params: timeout},
	}
}

func startGuest(c *call) (any, error) {
	return c.guestTask("qmstart", (*call).start, startable), nil
}

func startable(g *guest) error {
	if g.isTemplate() {
		return failf("you can't start a vm if it's a template")
	}
	if err := unlockedConfig(g); err != nil || !g.running() {
		return err
	}
	return failf("VM %d already running", g.id)
}

func (c *call) start(g *guest) error {
	if err := c.work(c.latency.Start); err != nil {
		return err
	}
	c.applyPendingOrLog(g)
	machine, err := c.assemble(g)
	if err != nil {
		return err
	}
	if g.devices, err = c.chooseDevices(g, g.host); err != nil {
		return err
	}
	if g.config["bios"] == "ovmf" && !g.config.has("efidisk0") {
		c.warnf("no efidisk configured! Using temporary efivars disk.")
	}
	g.pid, g.started = c.tasks.nextPID(), time.Now()
	g.open = map[string]*volume{}
	for _, d := range drivesOf(g.config) {
		if _, v, err := c.findVolume(d.file()); err == nil {
			c.openVolume(g, d, v)
		}
	}
	c.tell(func(h Hypervisor) { h.PowerOn(machine) })
	return nil
}

func (c *call) applyPendingOrLog(g *guest) {
	if err := c.applyPending(g, nil); err != nil {
		c.logf("%v", err)
	}
}

// assemble builds the hardware, and fails where the host cannot supply it.
func (c *call) assemble(g *guest) (Machine, error) {
	machine := Machine{
		VMID: g.id, Host: g.host.Name, UUID: smbiosFormat.parse(g.config["smbios1"])["uuid"],
		CPUType: cmp.Or(cpuFormat.parse(g.config["cpu"])["cputype"], "kvm64"),
		Cores:   g.cpus(), MemoryMiB: memoryMiB(g.config), Agent: g.hasAgent(), BootOrder: g.bootOrder(),
	}
	if machine.Cores > g.host.CPUs {
		return machine, failf("MAX %d vcpus allowed per VM on this node", g.host.CPUs)
	}
	for _, d := range drivesOf(g.config) {
		if !d.hasVolume() {
			continue
		}
		_, v, err := c.findVolume(d.file())
		if err != nil {
			return machine, err
		}
		if !d.isEFI() {
			machine.Disks = append(machine.Disks, c.describeDisk(d, v))
		}
	}
	for _, key := range slots(g.config, "net") {
		if err := g.host.checkNIC(key, g.config[key]); err != nil {
			return machine, err
		}
		nic := nicFormat.parse(g.config[key])
		machine.NICs = append(machine.NICs, NIC{MAC: nic["macaddr"], Bridge: nic["bridge"], VLAN: nic.integer("tag")})
	}
	if int64(machine.MemoryMiB) > g.host.memory()/mib {
		c.logf("kvm: cannot set up guest memory 'pc.ram': Cannot allocate memory")
		return machine, failf("start failed: QEMU exited with code 1")
	}
	return machine, nil
}

func (s *Server) powerOff(g *guest) {
	g.pid = 0
	for slot := range g.open {
		g.closeVolume(slot)
	}
	if !g.container {
		s.tell(func(h Hypervisor) { h.PowerOff(g.id) })
	}
}

func stopGuest(c *call) (any, error) {
	return c.fork("qmstop", c.params["vmid"], func(t *call) error {
		if t.params.flag("overrule-shutdown") {
			t.overruleShutdowns()
		}
		return t.ifRunning((*call).stop)
	}), nil
}

// overruleShutdowns interrupts the caller's own shutdowns of the guest, or with Sys.Modify anyone's.
func (c *call) overruleShutdowns() {
	for _, other := range slices.Clone(c.tasks.running) {
		if other.kind == "qmshutdown" && other.subject == c.task.subject && (c.owns(other) || c.can("/nodes/"+c.host.Name, "Sys.Modify")) {
			c.logf("overruled qmshutdown tasks: %s", other.upid)
			other.interrupt()
			c.unlocked(func() { <-other.done })
		}
	}
}

// ifRunning succeeds for a guest that is stopped, and even for one that is not there.
func (c *call) ifRunning(work func(*call, *guest) error) error {
	return c.exclusively(c.vmid(), func() error {
		g, _ := c.findGuest()
		if g == nil || !g.running() {
			return c.work(0)
		}
		if err := unlockedConfig(g); err != nil {
			return err
		}
		return work(c, g)
	})
}

func (c *call) stop(g *guest) error {
	if err := c.work(c.latency.Stop); err != nil {
		return err
	}
	c.powerOff(g)
	c.applyPendingOrLog(g)
	return nil
}

func shutDownGuest(c *call) (any, error) {
	return c.fork("qmshutdown", c.params["vmid"], func(t *call) error { return t.ifRunning((*call).shutDown) }), nil
}

// shutDown waits out its timeout for a guest that has nothing on a boot disk to answer ACPI.
func (c *call) shutDown(g *guest) error {
	booted := slices.ContainsFunc(g.bootDisks(), func(d drive) bool {
		_, v, err := c.findVolume(d.file())
		return err == nil && len(v.head) > 0
	})
	if !booted {
		if err := c.sleep(time.Duration(c.params.integerOr("timeout", defaultShutdownSeconds)) * time.Second); err != nil {
			return err
		}
		if !c.params.flag("forceStop") {
			return failf("VM quit/powerdown failed - got timeout")
		}
		c.logf("VM still running - terminating now with SIGTERM")
	}
	return c.stop(g)
}

func rebootGuest(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	} else if !g.running() {
		return nil, failf("VM %d not running", g.id)
	}
	return c.fork("qmreboot", g.subject(), func(t *call) error {
		return t.ifRunning(func(t *call, g *guest) error {
			if err := t.shutDown(g); err != nil {
				return err
			}
			return t.start(g)
		})
	}), nil
}
