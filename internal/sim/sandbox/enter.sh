# The first process of new namespaces runs this, so that /proc and /sys show those and not the machine's.
mount -t proc proc /proc
mount -t sysfs sysfs /sys
if [ "$(cat /proc/self/cgroup)" = 0::/ ]; then
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	# In version 2 a cgroup either has processes or passes its controllers on.
	mkdir /sys/fs/cgroup/init
	echo 0 >/sys/fs/cgroup/init/cgroup.procs
	for controller in $(cat /sys/fs/cgroup/cgroup.controllers); do
		echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control
	done
else
	mount -t tmpfs -o mode=755 cgroup /sys/fs/cgroup
	for controllers in $(cut -d : -f 2 /proc/self/cgroup); do
		mkdir "/sys/fs/cgroup/${controllers#name=}"
		mount -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/${controllers#name=}"
	done
fi
exec "$@"
