#!/bin/sh
# Runs at every boot: formats a blank disk, mounts it, and lets its file system fill it.
attach() {
	[ -e "$1" ] || udevadm settle
	[ -e "$1" ] || return
	blkid -p "$1" >/dev/null
	# Only 2 says that nothing was found.
	if [ $? -eq 2 ]; then
		mkfs.ext4 -q "$1" || return
	fi
	mkdir -p "$2"
	grep -q "^$1 " /etc/fstab || echo "$1 $2 auto defaults,nofail 0 2" >>/etc/fstab
	mountpoint -q "$2" || mount "$2" || return
	resize2fs "$1"
}
