package lab

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
)

const (
	// Archive is what the lab's containers are made from.
	Archive = "local:vztmpl/debian-13.tar.zst"
	// SSHKey is every instance's.
	SSHKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGx0aGlzIGlzIG5vIGtleSBvZiBhbnlvbmUncyE= ops@example.com"
)

// AddArchive puts Archive on hosts, as their administrator would.
func (l *Lab) AddArchive(hosts ...string) {
	l.Foreign(func() {
		for _, host := range hosts {
			require.NoError(l.T, l.Sim.AddArchive(host, "local", strings.TrimPrefix(Archive, "local:vztmpl/")))
		}
	})
}

// Instance returns one, not yet created, that keeps its disk data and not its disk scratch.
// Only the image depends on the runtime.
func (l *Lab) Instance(name string, runtime v1alpha1.Runtime) *v1alpha1.ProxmoxInstance {
	images := map[v1alpha1.Runtime]v1alpha1.InstanceImage{v1alpha1.RuntimeVM: {Name: l.Name}, v1alpha1.RuntimeLXC: {Archive: Archive}}
	return &v1alpha1.ProxmoxInstance{ObjectMeta: l.Named(name), Spec: v1alpha1.ProxmoxInstanceSpec{
		Runtime: runtime, Image: images[runtime], Cores: 2, MemoryMiB: 512, RootDiskGiB: 2, SSHKeys: []string{SSHKey + "\n"},
		Disks: []v1alpha1.InstanceDisk{{Name: "scratch", SizeGiB: 1, MountPath: "/scratch"}, {Name: "data", SizeGiB: 3, MountPath: "/srv/Data", Keep: true}},
		Ports: []v1alpha1.InstancePort{{Name: "sql", Port: 5432}},
	}}
}

// Runs reads an instance, and says why it is not Ready as it is now specified.
func (l *Lab) Runs(instance *v1alpha1.ProxmoxInstance) error {
	if err := l.Ready(instance); err != nil {
		return err
	}
	if instance.Status.Conditions[0].ObservedGeneration != instance.Generation {
		return errors.New("the instance's last change is not looked at yet")
	}
	return nil
}

// Ended returns nil once an instance is gone, and every machine that it left is at rest.
func (l *Lab) Ended(instance *v1alpha1.ProxmoxInstance) error {
	var machines v1alpha1.ProxmoxMachineList
	err := errors.Join(l.Gone(instance), l.Env.Client.List(l.T.Context(), &machines, client.InNamespace(l.Name), client.MatchingLabels{v1alpha1.InstanceLabel: instance.Name}))
	for i := range machines.Items {
		if m := &machines.Items[i]; !machine.AtRest(m) {
			err = errors.Join(err, fmt.Errorf("machine %s is not at rest: %v", m.Name, m.Status.Conditions))
		}
	}
	return err
}

// DataDisk returns the drive of a guest's disk data, as Instance has it.
func DataDisk(guest sim.Guest) proxmox.Properties {
	for _, drive := range guest.Config {
		if properties := proxmox.ParseProperties(drive); properties["serial"] == "data" || properties["mp"] == "/srv/Data" {
			return properties
		}
	}
	return nil
}

// WriteData writes to the start of a guest's disk data.
func (l *Lab) WriteData(guest sim.Guest, text string) {
	l.T.Helper()
	require.NoError(l.T, l.Sim.WriteVolume(guest.Host, DataDisk(guest)[""], 0, []byte(text)))
}

// HasData checks that a guest's disk data starts with text.
func (l *Lab) HasData(guest sim.Guest, text string) {
	l.T.Helper()
	got, err := l.Sim.ReadVolume(guest.Host, DataDisk(guest)[""], 0, len(text))
	require.NoError(l.T, err)
	require.Equal(l.T, text, string(got))
}
