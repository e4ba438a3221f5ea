# Plain Cluster API: one cluster on Proxmox, and one elsewhere.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: acme, name: capi}
spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: capi}, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxCluster, name: capi}}
status:
  conditions:
    - {type: Available, status: "False", reason: NotAvailable, message: "WorkersAvailable: 0 available replicas"}
    - {type: ControlPlaneAvailable, status: "True"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata: {namespace: acme, name: capi}
status:
  conditions:
    - {type: Ready, status: "False", reason: NotGranted, message: "host pve9 is not granted; remove it from spec.hosts"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {namespace: acme, name: capi-md0}
spec: {clusterName: capi, template: {spec: {version: v1.34.3}}}
status:
  replicas: 1
  conditions:
    - {type: Available, status: "False", reason: NotAvailable, message: "0 available replicas"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: capi-cp, labels: {cluster.x-k8s.io/control-plane: ""}}
spec: {clusterName: capi, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: capi-cp}}
status:
  phase: Running
  nodeRef: {name: capi-cp}
  conditions:
    - {type: NodeReady, status: "True"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: capi-cp}
spec: {placement: {host: pve1, vmid: 1001, storage: fast}}
status:
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 192.0.2.11}]
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: capi-worker, labels: {cluster.x-k8s.io/deployment-name: capi-md0}}
spec: {clusterName: capi, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: capi-worker}}
status:
  phase: Running
  nodeRef: {name: capi-worker}
  conditions:
    - {type: NodeReady, status: "False", reason: NodeNotReady, message: "Node.Ready: no network plugin"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: capi-worker}
spec: {placement: {host: pve1, vmid: 1002, storage: fast}}
status:
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 192.0.2.12}]
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: acme, name: elsewhere}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerCluster, name: elsewhere}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {namespace: acme, name: elsewhere-md0}
spec: {clusterName: elsewhere}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: elsewhere-a}
spec: {clusterName: elsewhere, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachine, name: a}}
