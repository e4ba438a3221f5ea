# Stands in for MetalLB's speaker. It has no pod until a test wants one. The test adds MetalLB's CRDs.
apiVersion: v1
kind: ServiceAccount
metadata: {name: speaker}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: speaker}
rules:
  - {apiGroups: [""], resources: [services], verbs: [list]}
  - {apiGroups: [metallb.io], resources: [ipaddresspools, l2advertisements], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: speaker}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: speaker}
subjects: [{kind: ServiceAccount, name: speaker, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: speaker}
spec:
  replicas: 0
  selector: {matchLabels: {app: speaker}}
  template:
    metadata: {labels: {app: speaker}}
    spec:
      serviceAccountName: speaker
      hostNetwork: true
      containers:
        - name: speaker
          image: e2e.example/workload:v1
          args: [speaker]
          env: [{name: NAMESPACE, value: {{ .Release.Namespace }}}]
          securityContext: {capabilities: {add: [NET_ADMIN]}}
