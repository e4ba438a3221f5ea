# The rest of a Debian host's first process. Its argument is a directory to show at /srv.
mkdir srv
mount --bind "$1" srv
enter_root

# The machine's own units and generators would set up hardware.
mount -t tmpfs units /lib/systemd/system
mount -t tmpfs generators /lib/systemd/system-generators
cd /lib/systemd/system
for target in sysinit basic sockets; do printf '[Unit]\nDefaultDependencies=no\n' >$target.target; done
printf '[Unit]\nWants=shell.socket\n' >multi-user.target
printf '[Socket]\nListenStream=/srv/shell.sock\nAccept=yes\n' >shell.socket
printf '[Service]\nExecStart=-/bin/sh\nStandardInput=socket\nStandardError=socket\n' >shell@.service
# There is no journal.
mkdir service.d
printf '[Service]\nStandardOutput=append:/srv/services.log\n' >service.d/output.conf
mkdir shell@.service.d
printf '[Service]\nStandardOutput=socket\n' >shell@.service.d/output.conf
cd /
# Beside cgroup version 1, systemd would also mount version 2, in which the sandbox has no cgroup of its own.
export SYSTEMD_PROC_CMDLINE="systemd.unified_cgroup_hierarchy=0 systemd.legacy_systemd_cgroup_controller=1"
container=moorage exec /lib/systemd/systemd --unit=multi-user.target
