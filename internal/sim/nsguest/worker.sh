# The rest of a worker's first process. Its arguments are the kubelet's.
enter_root
keep_running containerd &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
keep_running /opt/bin/kubelet "$@" &
wait
