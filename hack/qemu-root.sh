#!/bin/sh
# Builds what the QEMU guests of `make e2e-qemu` boot into DIR: Debian's kernel, and a root disk with cloud-init,
# containerd and the kubelet on PATH. It needs root and debootstrap. DEBIAN_MIRROR replaces debootstrap's default.
set -eu

if [ "${1:-}" != --unshared ]; then
	# Whatever debootstrap mounts or starts ends with these namespaces, however this script ends.
	exec unshare --mount --pid --fork --kill-child --mount-proc "$0" --unshared "$@"
fi
dir=$2
root=$dir/tree
kubelet=$(command -v kubelet)

mkdir -p "$root"
mount -t tmpfs -o mode=755 tree "$root"
echo "Building the guests' root disk; the log is $dir/build.log"
debootstrap --arch=amd64 --variant=minbase bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >"$dir/build.log"

# debootstrap cannot resolve cloud-init's dependencies, so apt installs the rest, and starts no service.
mount -t proc proc "$root/proc"
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
cp /etc/hosts "$root/etc/hosts"
DEBIAN_FRONTEND=noninteractive LC_ALL=C chroot "$root" apt-get install --yes --no-install-recommends \
	systemd-sysv udev dbus kmod iproute2 iptables nftables e2fsprogs xfsprogs zstd linux-image-cloud-amd64 \
	cloud-init netplan.io containerd runc containernetworking-plugins >>"$dir/build.log" 2>&1
umount "$root/proc"

install "$kubelet" "$root/usr/bin/kubelet"
cat >"$root/etc/systemd/system/kubelet.service" <<'UNIT'
[Unit]
Wants=containerd.service
After=containerd.service

[Service]
EnvironmentFile=/etc/default/kubelet
ExecStart=/usr/bin/kubelet $KUBELET_ARGS
Restart=always
RestartSec=2
UNIT

# The guest must get its name and addresses from the seed, and look nowhere else for them.
echo 'datasource_list: [NoCloud, None]' >"$root/etc/cloud/cloud.cfg.d/90-seed.cfg"
echo 127.0.0.1 localhost >"$root/etc/hosts"
echo localhost >"$root/etc/hostname"
echo 'LABEL=root / ext4 defaults 0 0' >"$root/etc/fstab"
: >"$root/etc/resolv.conf"
: >"$root/etc/machine-id"
chroot "$root" systemctl --quiet enable systemd-networkd
chroot "$root" systemctl --quiet mask apt-daily.timer apt-daily-upgrade.timer
rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/*

cp "$root"/boot/vmlinuz-* "$dir/vmlinuz"
cp "$root"/boot/initrd.img-* "$dir/initrd"
rm -f "$dir/root.tmp"
mkfs.ext4 -q -L root -d "$root" "$dir/root.tmp" 2G
mv "$dir/root.tmp" "$dir/root.raw"
