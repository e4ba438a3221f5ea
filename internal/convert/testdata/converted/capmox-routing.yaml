apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata:
  name: edge
spec:
  site: proxmox
  vmids:
    first: 888000
    last: 888999
  storages:
    - local-lvm
  networks:
    - name: vmbr2
      bridge: vmbr2
      dhcp: true
    - name: edge-west
      bridge: vmbr1
      vlan: 9
      addresses: [192.0.2.64/27]
      prefix: 24
      gateway: 192.0.2.1
    - name: service
      bridge: vmbr1
      vlan: 9
      addresses: [198.51.100.8/29]
      prefix: 24
---
# capmox's zones, routes and VRFs, and a ClusterClass that patches its kinds.
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata: {name: edge, namespace: edge}
spec:
  dnsServers: [192.0.2.53]
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata: {name: edge, namespace: edge}
spec:
  template:
    spec:
      hosts:
        - pve1
      image:
        tags: [edge]
        match: Closest
      cores: 2
      memoryMiB: 2048
      nics:
        - network: vmbr2
          ipv4: None
        - network: edge-west
          queues: 4
          mtu: 1400
          routingPolicy:
            - from: 192.0.2.70/32
              table: 9
          metric: 50
          extraPoolRefs:
            - apiGroup: moorage.dev
              kind: AddressPool
              name: service
          nodeIP: true
      vrfs:
        - name: outside
          table: 500
          nics:
            - 1
          routes:
            - to: 0.0.0.0/0
              via: 192.0.2.2
      fullClone: true
      dnsServers: [192.0.2.54]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: edge, namespace: edge}
spec:
  infrastructure:
    templateRef: {apiVersion: moorage.dev/v1alpha1, kind: ProxmoxClusterTemplate, name: edge}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: edge}
  patches:
    - name: hosts
      definitions:
        - selector:
            apiVersion: moorage.dev/v1alpha1
            kind: ProxmoxClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/hosts, value: [pve1]}
            - {op: add, path: /spec/template/spec/ipv4Config/prefix, value: 24}
