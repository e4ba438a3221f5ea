package bench

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/internal/sim"
)

const (
	template    = 9900
	seedStorage = "seeds"
	// machineDisk is larger than the template's, so that each machine needs a resize.
	machineDisk = "20G"
)

// MachineFloor times the fewest calls that make running machines with one disk, one NIC and a seed. The list is fixed
// here, whatever Moorage does.
func MachineFloor(ctx context.Context, latency sim.Latency, machines int) (time.Duration, error) {
	return onSimulator(ctx, latency, func(c bareClient) (time.Duration, error) { return timeMachines(c, machines) })
}

func timeMachines(c bareClient, machines int) (time.Duration, error) {
	if err := c.prepareTemplate(); err != nil {
		return 0, err
	}
	storage, hosts := make(chan struct{}, tasksPerStorage), map[string]chan struct{}{}
	for _, host := range c.hosts {
		hosts[host.Name] = make(chan struct{}, tasksPerHost)
	}
	began := time.Now()
	var group errgroup.Group
	for vmid := firstWorker; vmid < firstWorker+machines; vmid++ {
		group.Go(func() error { return c.makeMachine(vmid, storage, hosts[c.hostOf(vmid)]) })
	}
	err := group.Wait()
	return time.Since(began), err
}

func (c bareClient) prepareTemplate() error {
	if _, err := c.do("POST", "/storage", "storage", seedStorage, "type", "dir", "path", "/var/lib/"+seedStorage, "content", "import"); err != nil {
		return err
	}
	if _, err := c.call("POST", template, "", "scsi0", Storage+":1,format=qcow2", "scsihw", "virtio-scsi-pci"); err != nil {
		return err
	}
	_, err := c.call("POST", template, "template")
	return err
}

func (c bareClient) makeMachine(vmid int, storageSlots, hostSlots chan struct{}) error {
	host, file := c.hostOf(vmid), fmt.Sprint(vmid, ".raw")
	seed := seedStorage + ":import/" + file
	call := func(method string, vmid int, path string, params ...string) func() error {
		return func() error { _, err := c.call(method, vmid, path, params...); return err }
	}
	for _, step := range []struct {
		allocates bool
		task      func() error
	}{
		{true, call("POST", template, "clone", "newid", strconv.Itoa(vmid), "target", host)},
		{false, func() error {
			time.Sleep(c.latency)
			return c.server.Upload(host, seedStorage, file, bytes.NewReader(make([]byte, 64<<10)))
		}},
		{true, call("POST", vmid, "config", "scsi1", Storage+":0,import-from="+seed, "net0", "virtio,bridge=vmbr0", "cores", "2", "memory", "4096")},
		{false, func() error {
			_, err := c.do("DELETE", "/nodes/"+host+"/storage/"+seedStorage+"/content/"+url.PathEscape(seed))
			return err
		}},
		{true, call("PUT", vmid, "resize", "disk", "scsi0", "size", machineDisk)},
		{false, call("POST", vmid, "status/start")},
	} {
		task := func() error { return within(hostSlots, step.task) }
		var err error
		if step.allocates {
			err = within(storageSlots, task)
		} else {
			err = task()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func within(slots chan struct{}, task func() error) error {
	slots <- struct{}{}
	defer func() { <-slots }()
	return task()
}
