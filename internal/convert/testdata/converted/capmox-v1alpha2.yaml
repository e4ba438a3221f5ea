apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata:
  name: team-b
spec:
  site: proxmox
  pool: team-b
  vmids:
    first: 2000
    last: 2099
  storages:
    - local-lvm
  networks:
    - name: blog
      bridge: vmbr0
      vlan: 120
      addresses: [203.0.113.20-203.0.113.60]
      prefix: 24
      gateway: 203.0.113.1
      ipv6:
        addresses: ["2001:db8:b::20-2001:db8:b::60"]
        prefix: 64
        gateway: "2001:db8:b::1"
    - name: backend
      bridge: vmbr1
      addresses: [198.51.100.128/26]
      prefix: 24
---
# A dual-stack cluster as kept by a user of capmox v0.8 or v0.9 (v1alpha2, Cluster API v1beta2).
# It has no credentialsRef: the controller's own PROXMOX_URL, PROXMOX_TOKEN and PROXMOX_SECRET apply.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: blog
  namespace: team-b
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["10.244.0.0/16", "2001:db8:f00::/56"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: blog-cp
  infrastructureRef:
    apiGroup: moorage.dev
    kind: ProxmoxCluster
    name: blog
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata:
  name: blog
  namespace: team-b
spec:
  controlPlaneEndpoint:
    host: 203.0.113.5
    port: 6443
  dnsServers: [203.0.113.2, "2001:db8:b::2"]
  hosts: [pve-1, pve-2, pve-3]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: blog-cp
  namespace: team-b
spec:
  replicas: 3
  version: v1.34.2
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: blog-cp
  kubeadmConfigSpec:
    # The kube-vip static pod that serves 203.0.113.5 normally sits here, under files.
    initConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          - name: provider-id
            value: "proxmox://'{{ ds.meta_data.instance_id }}'"
    joinConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          - name: provider-id
            value: "proxmox://'{{ ds.meta_data.instance_id }}'"
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: blog-cp
  namespace: team-b
spec:
  template:
    spec:
      image:
        tags: [ubuntu-24.04, v1.34.2]
        match: Exact
      fullClone: true
      sockets: 1
      cores: 4
      memoryMiB: 8192
      diskSize: 50Gi
      nics:
        - network: blog
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: blog-workers
  namespace: team-b
spec:
  clusterName: blog
  replicas: 2
  selector:
    matchLabels:
      pool: workers
  template:
    metadata:
      labels:
        pool: workers
    spec:
      clusterName: blog
      version: v1.34.2
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: blog-workers
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: blog-workers
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: blog-workers
  namespace: team-b
spec:
  template:
    spec:
      image:
        tags: [v1.34.2]
        match: Subset
      fullClone: false # linked clone
      tags: [blog, worker]
      vmids:
        first: 2000
        last: 2099
      sockets: 1
      cores: 8
      memoryMiB: 16384
      diskSize: 80Gi
      nics:
        - network: blog
        - network: backend
          mtu: 9000
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: blog-workers
  namespace: team-b
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
            - name: provider-id
              value: "proxmox://'{{ ds.meta_data.instance_id }}'"
