#cloud-config
# Joins a Debian guest to a hosted control plane. The test fills in the variables.
write_files:
  - path: /etc/kubernetes/ca.crt
    encoding: base64
    content: ${CA}
  - path: /etc/kubernetes/bootstrap-kubeconfig
    permissions: "0600"
    content: |
      apiVersion: v1
      kind: Config
      clusters: [{name: local, cluster: {server: "${SERVER}", certificate-authority: /etc/kubernetes/ca.crt}}]
      users: [{name: kubelet, user: {token: "${TOKEN}"}}]
      contexts: [{name: local, context: {cluster: local, user: kubelet}}]
      current-context: local
  - path: /etc/kubernetes/kubelet.yaml
    content: |
      apiVersion: kubelet.config.k8s.io/v1beta1
      kind: KubeletConfiguration
      authentication: {x509: {clientCAFile: /etc/kubernetes/ca.crt}}
      serverTLSBootstrap: true
  - path: /etc/default/kubelet
    content: >
      KUBELET_ARGS=--config=/etc/kubernetes/kubelet.yaml --cloud-provider=external
      --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubeconfig --kubeconfig=/etc/kubernetes/kubeconfig
  - path: /etc/containerd/config.toml
    content: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri"]
      sandbox_image = "registry.k8s.io/pause:3.10"
      cni = {bin_dir = "/usr/lib/cni"}
      registry = {config_path = "/etc/containerd/hosts"}
  - path: /etc/containerd/hosts/_default/hosts.toml
    content: |
      [host."${MIRROR}"]
runcmd:
  - echo "cloud-init made $(hostname) at $(ip -4 -o address show scope global | awk '{print $4}')" >/dev/console
  - echo 1 >/proc/sys/net/ipv4/ip_forward
  - systemctl restart containerd
  - systemctl start kubelet
