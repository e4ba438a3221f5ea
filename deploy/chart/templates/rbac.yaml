{{- $read := "get, list, watch" }}
{{- $write := "get, list, watch, create, patch, delete" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: moorage-manager
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:manager
rules:
  # What operators and tenants write. Moorage adds its finalizer and what it allocates.
  - apiGroups: [moorage.dev]
    resources: [proxmoxsites, proxmoxtenants, proxmoximages, proxmoxnetworkzones, proxmoxinstances]
    verbs: [{{ $read }}, patch]
  - apiGroups: [{{ .Values.appsGroup }}]
    resources: [kuberneteses, kubernetesnodeses, virtualprivateclouds]
    verbs: [{{ $read }}, patch]
  - apiGroups: [{{ .Values.appsGroup }}]
    resources: [kuberneteses/status, kubernetesnodeses/status, virtualprivateclouds/status]
    verbs: [patch]
  - apiGroups: [{{ .Values.appsGroup }}]
    resources: [virtualprivateclouds/finalizers]
    verbs: [update]

  # What it makes of those.
  - apiGroups: [moorage.dev]
    resources:
      - addresspools
      - clusteraddons
      - proxmoxclusters
      - proxmoxmachines
      - proxmoxmachinetemplates
      - proxmoxnetworks
      - proxmoxsnapshots
      - proxmoxvolumes
    verbs: [{{ $write }}, update]
  - apiGroups: [moorage.dev]
    resources: [localcontrolplanes]
    verbs: [{{ $read }}]
  - apiGroups: [moorage.dev]
    resources: ["*/status"]
    verbs: [patch]
  - apiGroups: [moorage.dev]
    resources: ["*/finalizers"]
    verbs: [update]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinehealthchecks]
    verbs: [{{ $write }}]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinesets, machines]
    verbs: [{{ $read }}, delete]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters/finalizers]
    verbs: [update]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddressclaims, ipaddresses]
    verbs: [{{ $write }}, update]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddressclaims/status, ipaddressclaims/finalizers]
    verbs: [patch, update]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kamajicontrolplanes]
    verbs: [{{ $write }}]
  {{- if .Values.kubevirt.enabled }}
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [kubevirtclusters, kubevirtmachinetemplates]
    verbs: [{{ $write }}]
  {{- end }}
  - apiGroups: [kubeovn.io]
    resources: [vpcs, subnets, vlans]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [{{ $write }}]
  # Each instance's Service.
  - apiGroups: [""]
    resources: [services]
    verbs: [{{ $write }}]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [{{ $read }}, create]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]

  # Tenants' access, and each cluster's autoscaler. Moorage can hand on only the tenants' role, and rights that it has.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [{{ $write }}]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: ["moorage:tenant"]
    verbs: [bind]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [{{ $write }}]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [{{ $write }}]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinepools]
    verbs: [{{ $read }}]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [update]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale]
    verbs: [get, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage:manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "moorage:manager"}
subjects: [{kind: ServiceAccount, name: moorage-manager, namespace: {{ .Release.Namespace }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: moorage-manager
  namespace: {{ .Release.Namespace }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [moorage-manager]
    verbs: [get, update]
  # A tenant's token is replaced when Proxmox no longer takes it.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: moorage-manager
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: moorage-manager}
subjects: [{kind: ServiceAccount, name: moorage-manager, namespace: {{ .Release.Namespace }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:kamaji
rules:
  - apiGroups: [moorage.dev]
    resources: [proxmoxclusters]
    verbs: [{{ $read }}, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: moorage:kamaji
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "moorage:kamaji"}
subjects:
  # By its user name, because clusterctl moves every ServiceAccount that a binding names into the provider's namespace.
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: {{ with .Values.kamaji.provider }}{{ printf "system:serviceaccount:%s:%s" .namespace .serviceAccount | quote }}{{ end }}
{{- if .Values.cozystackRoles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:cozystack-view
  labels:
    rbac.cozystack.io/aggregate-to-tenant-view: "true"
rules:
  - apiGroups: [{{ .Values.appsGroup }}]
    resources: [kuberneteses, kubernetesnodeses, virtualprivateclouds]
    verbs: [{{ $read }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:cozystack-admin
  labels:
    rbac.cozystack.io/aggregate-to-tenant: "true"
    rbac.cozystack.io/aggregate-to-tenant-admin: "true"
rules:
  - apiGroups: [{{ .Values.appsGroup }}]
    resources: [kuberneteses, kubernetesnodeses, virtualprivateclouds]
    verbs: [{{ $write }}, update]
{{- end }}
