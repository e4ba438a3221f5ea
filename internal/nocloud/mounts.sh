#!/bin/sh
# Runs at every boot: formats a blank disk, mounts it, and lets its file system fill it.

# A checksum with its length, so a read error shows. It reaches past ext4's first spare superblock.
start() { head -c 167772160 "$1" | cksum; }

# blkid's 2 says that it found nothing, as it also does for a damaged file system, for raw data and after a read error.
blank() {
	blkid -p "$1" >/dev/null
	[ $? -eq 2 ] && [ "$(start "$1")" = "$(start /dev/zero)" ]
}

attach() {
	mkdir -p "$2"
	if ! grep -q "^$1 " /etc/fstab; then
		# Whenever the disk is not mounted, what is meant for it must not end up on the root disk, which nobody keeps.
		chattr +i "$2"
		echo "$1 $2 auto defaults,nofail 0 2" >>/etc/fstab
	fi
	[ -e "$1" ] || udevadm settle
	if blank "$1"; then
		mkfs.ext4 -q "$1" || return
	fi
	mountpoint -q "$2" || mount "$2" || return
	resize2fs "$1"
}
