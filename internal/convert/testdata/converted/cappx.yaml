apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata:
  name: pve
spec:
  endpoints:
    - https://pve.example.com:8006/api2/json
  operatorTokenSecret: operator-pve
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxImage
metadata:
  name: k8s-node-v1-30-5
spec:
  site: pve
  url: https://images.example.com/k8s-node-v1.30.5.img
  checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
  storage: local-lvm
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata:
  name: default
spec:
  site: pve
  vmids:
    first: 300
    last: 349
  storages:
    - local-lvm
  networks:
    - name: vmbr0
      bridge: vmbr0
      dhcp: true
    - name: vmbr0-20
      bridge: vmbr0
      vlan: 20
      dhcp: true
---
# A cluster as kept by a user of CAPPX v0.4: machines boot from an image URL and use DHCP.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: lab
  namespace: default
spec:
  controlPlaneEndpoint:
    host: 192.0.2.100
    port: 6443
  controlPlaneRef:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlane
    name: lab
  infrastructureRef:
    apiVersion: moorage.dev/v1alpha1
    kind: ProxmoxCluster
    name: lab
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata:
  name: lab
  namespace: default
spec:
  controlPlaneEndpoint:
    host: 192.0.2.100
    port: 6443
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata:
  name: lab
  namespace: default
spec:
  replicas: 1
  version: v1.30.5
  machineTemplate:
    infrastructureRef:
      apiVersion: moorage.dev/v1alpha1
      kind: ProxmoxMachineTemplate
      name: lab-cp
  kubeadmConfigSpec:
    # The kube-vip static pod that serves 192.0.2.100 normally sits here, under files.
    initConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          cloud-provider: external
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: lab-cp
  namespace: default
spec:
  template:
    spec:
      image:
        name: k8s-node-v1-30-5
      nics:
        - network: vmbr0
          ipv4: DHCP
          firewall: true
      cores: 4
      memoryMiB: 8192
      diskSize: 50Gi
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: lab-workers
  namespace: default
spec:
  clusterName: lab
  replicas: 2
  selector:
    matchLabels: {}
  template:
    metadata:
      annotations:
        vmid.qemu-scheduler/range: 300-349
    spec:
      clusterName: lab
      version: v1.30.5
      bootstrap:
        configRef:
          apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
          kind: KubeadmConfigTemplate
          name: lab-workers
      infrastructureRef:
        apiVersion: moorage.dev/v1alpha1
        kind: ProxmoxMachineTemplate
        name: lab-workers
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: lab-workers
  namespace: default
spec:
  template:
    spec:
      image:
        name: k8s-node-v1-30-5
      storage: local-lvm
      cores: 4
      memoryMiB: 16384
      diskSize: 80Gi
      nics:
        - network: vmbr0-20
          ipv4: DHCP
          firewall: true
      startOnBoot: true
      vmids:
        first: 300
        last: 349
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: lab-workers
  namespace: default
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
            cloud-provider: external
