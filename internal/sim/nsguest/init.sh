# The start of a guest's first process. Its working directory has the boot disk, and under files/ what to put on it.
# Arguments: host name, memory in KiB, the directory of its devices, the kubelet's path, and those of the rest.
hostname=$1 memory=$2 devices=$3 kubelet=$4
shift 4
umask 022
echo "$hostname" >/proc/sys/kernel/hostname

mount -o loop,noinit_itable disk root
cd root
cp -R ../files/. .
mkdir -p dev proc sys run tmp var/lib var/log opt/bin opt/cni/bin etc/cni/net.d etc/alternatives
ln -sfn /run var/run

borrow_programs
touch opt/bin/kubelet
mount --bind -o ro "$kubelet" opt/bin/kubelet
ln -sf /usr/lib/cni/* opt/cni/bin/

mount -t tmpfs -o mode=755 run run
mount -t tmpfs tmp tmp
# The simulator plugs disks into this directory, and into sys/block.
mount --bind "$devices/dev" dev
mount -o remount,bind,dev dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/loop-control dev/
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s null dev/kmsg

# Only the network's sysctls are the guest's own.
mount -t proc proc proc
mount --bind proc/sys/net proc/sys/net
mount --rbind proc/sys proc/sys
mount -o remount,bind,ro proc/sys
mount --rbind /sys sys
mount -o remount,bind,ro sys
mount --bind "$devices/block" sys/block

# show FILE TEXT makes a file of the kernel's read as it would in a VM.
show() {
	echo "$2" >"run/${1##*/}"
	mount --bind "run/${1##*/}" "$1"
}
show proc/sys/vm/overcommit_memory 1
show proc/sys/vm/panic_on_oom 0
show proc/sys/kernel/panic 10
show proc/sys/kernel/panic_on_oops 1
show proc/sys/kernel/keys/root_maxkeys 1000000
show proc/sys/kernel/keys/root_maxbytes 25000000
show proc/sys/kernel/random/boot_id "$(cat /proc/sys/kernel/random/uuid)"
show proc/meminfo "$(sed "s/^MemTotal:.*/MemTotal: $memory kB/" /proc/meminfo)"
if [ ! -e sys/class/dmi/id/product_uuid ]; then
	# The machine has no SMBIOS, and sysfs takes no new directory.
	mkdir run/sys
	mount --bind -o ro /sys run/sys
	mount -t tmpfs -o mode=755 class sys/class
	for class in /sys/class/*; do
		[ "$class" = /sys/class/dmi ] || echo "/run$class"
	done | xargs ln -s -t sys/class
	mkdir -p sys/class/dmi/id
	touch sys/class/dmi/id/product_uuid
fi
show sys/class/dmi/id/product_uuid "$(cat etc/machine-id)"

enter_root() {
	pivot_root . .
	umount -l .
	cd /
	mount --make-rshared /
}
