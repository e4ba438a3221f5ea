# capmox's zones, routes and VRFs, and a ClusterClass that patches its kinds.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxCluster
metadata: {name: edge, namespace: edge}
spec:
  dnsServers: [192.0.2.53]
  zoneConfig:
    - zone: west
      ipv4Config:
        addresses: [192.0.2.64/27]
        prefix: 24
        gateway: 192.0.2.1
        metric: 50
      dnsServers: [192.0.2.54]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxMachineTemplate
metadata: {name: edge, namespace: edge}
spec:
  template:
    spec:
      sourceNode: pve1
      templateSelector:
        matchTags: [edge]
        matchPolicy: bestSubset
      numCores: 2
      memoryMiB: 2048
      checks:
        skipQemuGuestAgent: true
      network:
        zone: west
        networkDevices:
          - name: net1
            bridge: vmbr1
            vlan: 9
            defaultIPv4: true
            queues: 4
            linkMtu: 1400
            ipPoolRef:
              - {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: service}
            routingPolicy:
              - from: 192.0.2.70
                table: 9
          - name: net0
            bridge: vmbr2
        vrfs:
          - name: outside
            table: 500
            interfaces: [net1]
            routes:
              - to: default
                via: 192.0.2.2
---
apiVersion: ipam.cluster.x-k8s.io/v1alpha2
kind: InClusterIPPool
metadata: {name: service, namespace: edge}
spec:
  addresses: [198.51.100.8/29]
  prefix: 24
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: edge, namespace: edge}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2, kind: ProxmoxClusterTemplate, name: edge}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: edge}
  patches:
    - name: hosts
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
            kind: ProxmoxClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/allowedNodes, value: [pve1]}
            - {op: add, path: /spec/template/spec/ipv4Config/prefix, value: 24}
