# One cause that everything repeats, causes that only look alike, and objects whose parents are missing.
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata: {name: lab}
status:
  conditions:
    - {type: Ready, status: "False", reason: Unauthorized, message: "pve1 refuses the token; put a valid one in the Secret lab-operator"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxImage
metadata: {name: stray}
spec: {site: gone}
status:
  conditions:
    - {type: Ready, status: "False", reason: SiteMissing, message: "there is no ProxmoxSite gone \e[2J\nforged line"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata: {name: acme}
spec: {site: lab}
status:
  conditions:
    - {type: Ready, status: "False", reason: Unauthorized, message: "ProxmoxSite lab: pve1 refuses the token; put a valid one in the Secret lab-operator"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {namespace: acme, name: shop}
status:
  conditions:
    - {type: Ready, status: "False", reason: Unauthorized, message: "KubernetesNodes shop-md0: ProxmoxMachine shop-a: ProxmoxTenant acme: ProxmoxSite lab: pve1 refuses the token; put a valid one in the Secret lab-operator"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {namespace: acme, name: shop-md0}
spec: {cluster: shop}
status:
  conditions:
    - {type: Ready, status: "False", reason: Unauthorized, message: "ProxmoxMachine shop-a: ProxmoxTenant acme: ProxmoxSite lab: pve1 refuses the token; put a valid one in the Secret lab-operator"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: shop-a, labels: {cluster.x-k8s.io/deployment-name: kubernetes-shop-md0}}
spec: {clusterName: kubernetes-shop, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: shop-a}}
status:
  phase: Provisioning
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: shop-a}
status:
  conditions:
    - {type: Ready, status: "False", reason: Unauthorized, message: "ProxmoxTenant acme: ProxmoxSite lab: pve1 refuses the token; put a valid one in the Secret lab-operator"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: acme, name: shop-b, labels: {cluster.x-k8s.io/deployment-name: kubernetes-shop-md0}}
spec: {clusterName: kubernetes-shop, infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: shop-b}}
status:
  phase: Provisioning
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: acme, name: shop-b}
status:
  conditions:
    - {type: Ready, status: "False", reason: Unauthorized, message: "ProxmoxTenant acme: ProxmoxSite lab: pve1 refuses the token; put a valid one in the Secret lab-operator"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {namespace: globex, name: one}
status:
  conditions:
    - {type: Ready, status: "False", reason: Version, message: "v1.99 cannot be had; choose another version"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {namespace: globex, name: two}
status:
  conditions:
    - {type: Ready, status: "False", reason: Version, message: "v1.99 cannot be had; choose another version"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {namespace: globex, name: two-md0}
spec: {cluster: two}
status:
  conditions:
    - {type: Ready, status: "False", reason: Version, message: "v1.99 cannot be had; choose another version"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {namespace: globex, name: lost-md0}
spec: {cluster: lost}
---
apiVersion: moorage.dev/v1alpha1
kind: AddressPool
metadata: {namespace: globex, name: lan}
status:
  conditions:
    - {type: Ready, status: "False", reason: Exhausted, message: "no free address; add some to the tenant"}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: globex, name: leftover, deletionTimestamp: "2026-01-01T00:00:00Z"}
spec: {placement: {host: pve1, vmid: 1007, storage: fast}}
status:
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 192.0.2.17}]
  conditions:
    - {type: Ready, status: "False", reason: Foreign, message: "VM 1007 has a foreign stamp; check it on pve1"}
---
apiVersion: moorage.dev/v1alpha1
kind: LocalControlPlane
metadata: {namespace: globex, name: old, deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [moorage.dev/cleanup]}
status:
  conditions:
    - {type: Ready, status: "True"}
