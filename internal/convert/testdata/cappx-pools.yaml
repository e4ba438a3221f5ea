# The fields of CAPPX's pull request 95, and its rarer ones.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxCluster
metadata: {name: lab, namespace: lab}
spec:
  serverRef:
    endpoint: https://192.0.2.11:8006/api2/json
  nodes: [pve1, pve2]
  resourcePool: lab
  failureDomain:
    nodeAsFailureDomain: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata: {name: pooled, namespace: lab}
spec:
  vmIDs:
    start: 500
    end: 599
  nodes: [pve2]
  template:
    spec:
      image:
        url: https://images.example.com/node.qcow2
        checksum: d41d8cd98f00b204e9800998ecf8427e
        checksumType: md5
      hardware:
        cpu: 3
        sockets: 2
        cpuType: host
        cpuLimit: 4
        bios: ovmf
        disk: 0.5T
        storage: ceph
      network:
        bridge: vmbr1
        vlanTag: 40
        model: e1000
        nameServer: 192.0.2.53 192.0.2.54
        searchDomain: lab.example.com
        ipConfig:
          IPv4FromPoolRef: {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: nodes}
      options:
        numa: true
        balloon: 1024
        osType: l26
        tags: [lab]
        protection: true
---
apiVersion: ipam.cluster.x-k8s.io/v1alpha2
kind: InClusterIPPool
metadata: {name: nodes, namespace: lab}
spec:
  addresses: [198.51.100.10-198.51.100.50]
  excludedAddresses: [198.51.100.20, 198.51.100.32/30]
  prefix: 24
  gateway: 198.51.100.1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachine
metadata: {name: fixed, namespace: lab}
spec:
  node: pve1
  vmID: 600
  image:
    url: https://images.example.com/node.qcow2
  hardware:
    networkDevice:
      bridge: vmbr1
      tag: 41
      rate: "12.5"
      firewall: false
      trunks: [42]
  network:
    ipConfig:
      ip: 203.0.113.9/24
      gateway: 203.0.113.1
