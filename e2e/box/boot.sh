#!/bin/bash
# Boots the box whose files go under $1; further arguments are systemd-nspawn's.
# This is PID 1 of new mount, pid and cgroup namespaces, so no mount reaches the
# host, and the box dies when stdin closes.
set -eu
umask 022
scratch=$1 root=$1/root
shift

mount -t tmpfs -o mode=755 box "$scratch"
mkdir -p "$root"/{home,opt,root,var/lib}
for dir in etc usr; do
	mkdir "$root/$dir" "$scratch/$dir.upper" "$scratch/$dir.work"
	mount -t overlay box -o "lowerdir=/$dir,upperdir=$scratch/$dir.upper,workdir=$scratch/$dir.work" "$root/$dir"
done
for dir in bin sbin lib lib64; do ln -s "usr/$dir" "$root/$dir"; done

# Nothing that the host starts or mounts belongs in the box, nor its own Rulith.
rm -rf "$root"/etc/systemd/{system,user}/* "$root"/etc/{machine-id,rc?.d,init.d} "$root"/usr/local/bin/rulith
systemd-machine-id-setup --root="$root"
# The kernel lets bwrap mount a /proc only while an unmasked one is mounted somewhere.
echo 'proc /unmasked/proc proc x-mount.mkdir 0 0' >"$root/etc/fstab"
mkdir "$root/unmasked"
chmod 700 "$root"/{root,unmasked}

umount -R /sys/fs/cgroup
mount -t cgroup2 box /sys/fs/cgroup
mount -t tmpfs --mkdir box /run/systemd

export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 SYSTEMD_NSPAWN_LOCK=0
while :; do
	status=0
	systemd-nspawn --quiet --boot --directory="$root" --machine=box --register=no --keep-unit \
		--private-network --link-journal=no --resolv-conf=off --console=read-only \
		"$@" systemd.unit=multi-user.target || status=$?
	# 133 is how systemd-nspawn reports a reboot.
	[ $status = 133 ] || break
done </dev/null &
read -r _
