package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/internal/sim"
)

const (
	// Storage is the shared one of the simulator's default topology.
	Storage = "shared"
	// These are a site's default limits. Three hosts cannot reach the one for the whole site.
	tasksPerStorage, tasksPerHost = 4, 8

	firstWorker, firstHolder = 100, 1000
)

// bareClient pays for each request, and learns at once when a task ends.
type bareClient struct {
	server  *sim.Server
	latency time.Duration
	hosts   []sim.Host
}

func (c bareClient) hostOf(vmid int) string { return c.hosts[vmid%len(c.hosts)].Name }

func (c bareClient) do(method, path string, params ...string) (json.RawMessage, error) {
	values := url.Values{}
	for i := 0; i < len(params); i += 2 {
		values.Set(params[i], params[i+1])
	}
	time.Sleep(c.latency)
	return c.server.Do(method, path, values)
}

// call is about one VM. With no path, it creates it.
func (c bareClient) call(method string, vmid int, path string, params ...string) (json.RawMessage, error) {
	guests := "/nodes/" + c.hostOf(vmid) + "/qemu"
	if path == "" {
		return c.do(method, guests, append(params, "vmid", strconv.Itoa(vmid))...)
	}
	return c.do(method, fmt.Sprintf("%s/%d/%s", guests, vmid, path), params...)
}

// onSimulator runs a floor on a simulator of its own.
func onSimulator(ctx context.Context, latency sim.Latency, floor func(bareClient) (time.Duration, error)) (time.Duration, error) {
	server, err := sim.Start(sim.Options{Latency: latency})
	if err != nil {
		return 0, err
	}
	defer server.Close()
	defer context.AfterFunc(ctx, server.Close)()
	return floor(bareClient{server: server, latency: latency.Request, hosts: sim.DefaultTopology().Hosts})
}

// VolumeFloor times the fewest calls that create volumes and attach them to running workers. The list is fixed here,
// whatever Moorage does.
func VolumeFloor(ctx context.Context, latency sim.Latency, volumes, workers int) (time.Duration, error) {
	return onSimulator(ctx, latency, func(c bareClient) (time.Duration, error) { return timeVolumes(c, volumes, workers) })
}

func timeVolumes(c bareClient, volumes, workers int) (time.Duration, error) {
	var group errgroup.Group
	for w := range workers {
		group.Go(func() error { return c.startWorker(firstWorker + w) })
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}

	began := time.Now()
	slots, turns := make(chan struct{}, tasksPerStorage), make([]sync.Mutex, workers)
	for v := range volumes {
		group.Go(func() error {
			disk, err := c.createVolume(firstHolder+v, slots)
			if err != nil {
				return err
			}
			turns[v%workers].Lock()
			defer turns[v%workers].Unlock()
			return c.attach(firstWorker+v%workers, 1+v/workers, disk)
		})
	}
	err := group.Wait()
	return time.Since(began), err
}

func (c bareClient) startWorker(vmid int) error {
	_, err := c.call("POST", vmid, "", "scsihw", "virtio-scsi-pci")
	if err == nil {
		_, err = c.call("POST", vmid, "status/start")
	}
	return err
}

func (c bareClient) createVolume(holder int, slots chan struct{}) (string, error) {
	slots <- struct{}{}
	_, err := c.call("POST", holder, "", "scsi0", Storage+":1")
	<-slots
	if err != nil {
		return "", err
	}
	disk := fmt.Sprintf("%s:%d/vm-%[2]d-disk-0.raw", Storage, holder)
	_, err = c.call("PUT", holder, "config", "scsi0", disk+",media=cdrom", "protection", "1")
	return disk, err
}

func (c bareClient) attach(worker, slot int, disk string) error {
	if _, err := c.call("PUT", worker, "config", fmt.Sprint("scsi", slot), disk+",backup=0"); err != nil {
		return err
	}
	config, err := c.call("GET", worker, "config", "current", "1")
	if err == nil && !strings.Contains(strings.ReplaceAll(string(config), `\/`, "/"), disk) {
		err = fmt.Errorf("VM %d did not get %s", worker, disk)
	}
	return err
}
