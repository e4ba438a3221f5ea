# A Debian guest's first process, in the place of systemd. Its working directory has the guest's files under root/.
# Arguments: host name, the command of each service.
umask 022
echo "$1" >/proc/sys/kernel/hostname
shift

mount --bind root root
cd root
mkdir -p dev proc run tmp var/lib
borrow_programs
mount -t tmpfs -o mode=755 run run
mount -t tmpfs tmp tmp
mount -t tmpfs -o mode=755 dev dev
cp -a /dev/null /dev/zero /dev/random /dev/urandom dev/
# Only the network's sysctls are the guest's own.
mount -t proc proc proc
mount --bind proc/sys/net proc/sys/net
mount --rbind proc/sys proc/sys
mount -o remount,bind,ro proc/sys

pivot_root . .
umount -l .
cd /
for service; do
	keep_running $service &
done
wait
