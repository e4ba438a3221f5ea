# Cluster API's providers have rights on its own groups only. These roles are aggregated into theirs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:cluster-api
  labels:
    cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [moorage.dev]
    resources:
      - localcontrolplanes
      - proxmoxclusters
      - proxmoxclustertemplates
      - proxmoxmachines
      - proxmoxmachinetemplates
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:kubeadm-control-plane
  labels:
    kubeadm.controlplane.cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [moorage.dev]
    resources: [proxmoxmachines, proxmoxmachinetemplates]
    verbs: [get, list, watch, create, update, patch, delete]
---
# For a provider that aggregates no roles, such as Talos's, bind this one to its service account.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:control-plane
  labels:
    rke2.controlplane.cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [moorage.dev]
    resources: [proxmoxmachines, proxmoxmachinetemplates]
    verbs: [get, list, watch, create, update, patch, delete]
