package sim

const containerPath = " /nodes/{node}/lxc/{vmid}"

func containerRoutes() []route {
	audit, power, disks := onGuest("VM.Audit"), onGuest("VM.PowerMgmt"), onGuest("VM.Config.Disk")
	configure := onGuest("VM.Config.Disk", "VM.Config.CPU", "VM.Config.Memory", "VM.Config.Network", "VM.Config.Options")
	digest, slot := text.upTo(40), text.matching(`rootfs|mp\d+`)
	mayClone := both(onGuest("VM.Clone"), either(privilege("/vms/{newid}", "VM.Allocate"), privilege("/pool/{pool}", "VM.Allocate")))
	return []route{
		{endpoint: "GET /nodes/{node}/lxc", allow: anyone, run: listGuests},
		{endpoint: "POST /nodes/{node}/lxc", allow: anyone, run: createContainer, params: schemaOf(containerOptions).with(schema{
			"vmid": vmID.required(), "pool": poolID, "ostemplate": text.upTo(255).required(), "ssh-public-keys": publicKeys,
		})},
		{endpoint: "DELETE" + containerPath, allow: onGuest("VM.Allocate"), run: destroyContainer, params: schema{"purge": boolean, "destroy-unreferenced-disks": boolean}},
		{endpoint: "POST" + containerPath + "/clone", allow: mayClone, run: cloneContainer, params: schema{
			"newid": vmID.required(), "hostname": dnsName, "description": text, "pool": poolID, "target": nodeName, "full": boolean, "storage": storageID,
		}},
		{endpoint: "POST" + containerPath + "/template", allow: onGuest("VM.Allocate"), run: makeContainerTemplate},
		{endpoint: "GET" + containerPath + "/config", allow: audit, run: readConfig, params: schema{"current": boolean}},
		{endpoint: "GET" + containerPath + "/pending", allow: audit, run: readPending},
		{endpoint: "PUT" + containerPath + "/config", allow: configure, run: updateContainer, params: schemaOf(containerOptions).with(schema{"delete": text, "digest": digest})},
		{endpoint: "PUT" + containerPath + "/resize", allow: disks, run: resizeContainer, params: schema{
			"disk": slot.required(), "size": sizeOrGrowth.required(), "digest": digest,
		}},
		{endpoint: "POST" + containerPath + "/move_volume", allow: disks, run: reassignMount, params: schema{
			"volume": slot.required(), "digest": digest, "target-vmid": vmID.required(), "target-volume": slot, "target-digest": digest,
		}},
		{endpoint: "GET" + containerPath + "/status/current", allow: audit, run: readContainerStatus},
		{endpoint: "GET" + containerPath + "/interfaces", allow: audit, run: listContainerInterfaces},
		{endpoint: "POST" + containerPath + "/status/start", allow: power, run: startContainer},
		{endpoint: "POST" + containerPath + "/status/stop", allow: power, run: haltContainer("vzstop"), params: schema{"overrule-shutdown": boolean}},
		{endpoint: "POST" + containerPath + "/status/shutdown", allow: power, run: haltContainer("vzshutdown"), params: schema{"timeout": integer.atLeast(0), "forceStop": boolean}},
		{endpoint: "POST" + containerPath + "/migrate", allow: onGuest("VM.Migrate"), run: migrateContainer, params: schema{
			"target": nodeName.required(), "restart": boolean, "online": boolean, "timeout": integer,
		}},
	}
}

// forContainers reports whether the call's path is one of the containers'.
func (c *call) forContainers() bool {
	segments := splitPath(c.path)
	return len(segments) > 2 && segments[0] == "nodes" && segments[2] == "lxc"
}
