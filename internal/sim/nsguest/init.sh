# A guest's first process. Its working directory has the boot disk, and under files/ what to put on it.
# Arguments: host name, memory in KiB, the kubelet's path, the kubelet's arguments.
hostname=$1 memory=$2 kubelet=$3
shift 3
umask 022
echo "$hostname" >/proc/sys/kernel/hostname

mount -o loop,noinit_itable disk root
cd root
cp -R ../files/. .
mkdir -p dev proc sys run tmp var/lib var/log opt/bin opt/cni/bin etc/cni/net.d etc/alternatives
ln -sfn /run var/run

# The programs are the machine's, and nothing else of the machine's is in sight.
for dir in usr bin sbin lib lib64 etc/alternatives; do
	if [ -L "/$dir" ]; then
		ln -sfn "$(readlink "/$dir")" "$dir"
	elif [ -d "/$dir" ]; then
		mkdir -p "$dir"
		mount --bind -o ro "/$dir" "$dir"
	fi
done
touch opt/bin/kubelet
mount --bind -o ro "$kubelet" opt/bin/kubelet
ln -sf /usr/lib/cni/* opt/cni/bin/

mount -t tmpfs -o mode=755 run run
mount -t tmpfs tmp tmp
mount -t tmpfs -o mode=755 dev dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev/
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
# On a machine without SMBIOS, the kubelet takes the machine id for the system UUID.
[ ! -e sys/class/dmi/id/product_uuid ] || show sys/class/dmi/id/product_uuid "$(cat etc/machine-id)"

pivot_root . .
umount -l .
cd /
mount --make-rshared /

keep_running() {
	while :; do
		"$@" || echo "$1 ended with status $?"
		sleep 1
	done
}
keep_running containerd &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
keep_running /opt/bin/kubelet "$@" &
wait
