# A healthy site, and a cluster in the middle of a rolling replacement.
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata: {name: lab}
status:
  version: 9.0.3
  hosts: [{name: pve1, online: true}, {name: pve2, online: false}]
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxImage
metadata: {name: talos}
spec: {site: lab}
status:
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata: {name: acme}
spec: {site: lab}
status:
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata: {name: globex, generation: 2}
spec: {site: lab}
status:
  conditions:
    - {type: Ready, status: "True", observedGeneration: 1}
---
apiVersion: moorage.dev/v1alpha1
kind: AddressPool
metadata: {namespace: acme, name: lan}
status:
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {namespace: acme, name: shop}
status:
  version: v1.34.3
  replicas: 4
  readyReplicas: 1
  conditions:
    - {type: Ready, status: "Unknown", reason: Scaling, message: "1 of 3 nodes are Ready"}
    - {type: FieldsHonoured, status: "False", reason: NotHonoured, message: "spec.addons is not honoured"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {namespace: acme, name: empty}
status:
  version: v1.34.3
  conditions:
    - {type: Ready, status: "True", reason: NoMachines, message: "the cluster has no machines"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: acme, name: kubernetes-shop}
spec: {controlPlaneRef: {apiGroup: moorage.dev, kind: LocalControlPlane, name: kubernetes-shop}, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxCluster, name: kubernetes-shop}}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata: {namespace: acme, name: kubernetes-shop}
status:
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: moorage.dev/v1alpha1
kind: LocalControlPlane
metadata: {namespace: acme, name: kubernetes-shop}
status:
  version: v1.34.3
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {namespace: acme, name: shop-md0}
spec: {cluster: shop}
status:
  replicas: 4
  readyReplicas: 1
  conditions:
    - {type: Ready, status: "Unknown", reason: Scaling, message: "1 of 3 nodes are Ready"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {namespace: acme, name: kubernetes-shop-md0}
spec: {clusterName: kubernetes-shop}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: shop-a, labels: {cluster.x-k8s.io/deployment-name: kubernetes-shop-md0}}
spec: {clusterName: kubernetes-shop, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: shop-a}}
status:
  phase: Running
  nodeRef: {name: shop-a}
  conditions:
    - {type: NodeReady, status: "True"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: shop-a}
spec: {placement: {host: pve1, vmid: 1001, storage: fast}}
status:
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 192.0.2.11}]
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: shop-b, labels: {cluster.x-k8s.io/deployment-name: kubernetes-shop-md0}}
spec: {clusterName: kubernetes-shop, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: shop-b}}
status:
  phase: Provisioned
  conditions:
    - {type: NodeReady, status: "False", reason: NodeDoesNotExist}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: shop-b}
spec: {placement: {host: pve1, vmid: 1002, storage: fast}}
status:
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 192.0.2.12}]
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: shop-c, labels: {cluster.x-k8s.io/deployment-name: kubernetes-shop-md0}}
spec: {clusterName: kubernetes-shop, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: shop-c}}
status:
  phase: Provisioning
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: shop-c}
spec: {placement: {host: pve1, vmid: 1003, storage: fast}}
status:
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 192.0.2.13}]
  conditions:
    - {type: Ready, status: "Unknown", reason: Cloning, message: "cloning template 9900"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: shop-d, labels: {cluster.x-k8s.io/deployment-name: kubernetes-shop-md0}, deletionTimestamp: "2026-01-01T00:00:00Z"}
spec: {clusterName: kubernetes-shop, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: shop-d}}
status:
  phase: Deleting
  nodeRef: {name: shop-d}
  conditions:
    - {type: Deleting, status: "True", reason: DrainingNode, message: "Drain not completed yet:\n* Pod web-0"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: shop-d}
spec: {placement: {host: pve1, vmid: 1004, storage: fast}}
status:
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 192.0.2.14}]
  conditions:
    - {type: Ready, status: "True"}
