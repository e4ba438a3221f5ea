// Package sim is a stateful simulator of the Proxmox VE API, served over HTTPS.
//
// It follows recordings of a real cluster (testdata/transcripts) and Proxmox's source, down to the
// error texts. An endpoint or parameter that it does not model is an error, never a silent success.
//
// A request passes wire.go, which plays pveproxy, and then router.go, which finds its route. The handlers are in the
// file of their subject: qemu_*.go for VMs, lxc_*.go for containers, ha_*.go and so on. What a test does to the cluster
// from outside is in operator.go, outages.go and faults.go.
//
// The packages beneath play the guests, as a [Hypervisor]: talosguest imitates them, nsguest runs real kubelets in
// namespaces, and qemuguest boots real VMs. The last two build on diskfile, fabric and sandbox.
package sim
