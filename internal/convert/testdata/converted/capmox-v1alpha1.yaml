apiVersion: v1
kind: Secret
metadata:
  name: operator-pve
  namespace: moorage-system
stringData:
  token_id: capi@pve!shop
  token_secret: 00000000-0000-0000-0000-000000000000
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata:
  name: pve
spec:
  endpoints:
    - https://pve.example.com:8006
  operatorTokenSecret: operator-pve
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata:
  name: team-a
spec:
  site: pve
  pool: team-a
  vmids:
    first: 446000
    last: 446999
  storages:
    - ceph-vm
  networks:
    - name: shop
      bridge: vmbr0
      addresses: [192.0.2.10-192.0.2.40]
      prefix: 24
      gateway: 192.0.2.1
    - name: storage
      bridge: vmbr1
      vlan: 30
      addresses: [198.51.100.10-198.51.100.200]
      prefix: 24
---
# A kubeadm cluster as kept by a user of capmox v0.7 (v1alpha1, Cluster API v1beta1).
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: shop
  namespace: team-a
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["10.244.0.0/16"]
  controlPlaneRef:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlane
    name: shop-cp
  infrastructureRef:
    apiVersion: moorage.dev/v1alpha1
    kind: ProxmoxCluster
    name: shop
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata:
  name: shop
  namespace: team-a
spec:
  controlPlaneEndpoint:
    host: 192.0.2.5
    port: 6443
  dnsServers: [192.0.2.53]
  hosts: [pve-1, pve-2, pve-3]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata:
  name: shop-cp
  namespace: team-a
spec:
  replicas: 3
  version: v1.31.4
  machineTemplate:
    infrastructureRef:
      apiVersion: moorage.dev/v1alpha1
      kind: ProxmoxMachineTemplate
      name: shop-cp
  kubeadmConfigSpec:
    # The kube-vip static pod that serves 192.0.2.5 normally sits here, under files.
    initConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          provider-id: "proxmox://'{{ ds.meta_data.instance_id }}'"
    joinConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          provider-id: "proxmox://'{{ ds.meta_data.instance_id }}'"
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: shop-cp
  namespace: team-a
spec:
  template:
    spec:
      image:
        vmid: 9000
      diskOptions:
        format: qcow2
      fullClone: true
      sockets: 1
      cores: 2
      memoryMiB: 4096
      diskSize: 40Gi
      nics:
        - network: shop
          model: virtio
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: shop-workers
  namespace: team-a
spec:
  clusterName: shop
  replicas: 3
  selector:
    matchLabels: {}
  template:
    spec:
      clusterName: shop
      version: v1.31.4
      bootstrap:
        configRef:
          apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
          kind: KubeadmConfigTemplate
          name: shop-workers
      infrastructureRef:
        apiVersion: moorage.dev/v1alpha1
        kind: ProxmoxMachineTemplate
        name: shop-workers
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: shop-workers
  namespace: team-a
spec:
  template:
    spec:
      image:
        vmid: 9000
      fullClone: true
      storage: ceph-vm
      sockets: 2
      cores: 8
      memoryMiB: 16384
      diskSize: 100Gi
      nics:
        - network: shop
          model: virtio
        - network: storage # storage network
          mtu: 9000
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: shop-workers
  namespace: team-a
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
            provider-id: "proxmox://'{{ ds.meta_data.instance_id }}'"
