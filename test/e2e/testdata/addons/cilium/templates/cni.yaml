# Stands in for Cilium, with its values for the API server: a bridge on each node, and kube-proxy for Services.
{{- $server := printf "https://%s:%v" (required "k8sServiceHost" .Values.k8sServiceHost) (required "k8sServicePort" .Values.k8sServicePort) }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: cni}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cni}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: ServiceAccount, name: cni, namespace: {{ .Release.Namespace }}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cni}
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    clusters: [{name: local, cluster: {server: "{{ $server }}", certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}}]
    users: [{name: local, user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}}]
    contexts: [{name: local, context: {cluster: local, user: local}}]
    current-context: local
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni}
spec:
  selector: {matchLabels: {app: cni}}
  template:
    metadata: {labels: {app: cni}}
    spec:
      serviceAccountName: cni
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: agent
          image: e2e.example/workload:v1
          args: [cni]
          env:
            - {name: KUBERNETES_SERVICE_HOST, value: "{{ .Values.k8sServiceHost }}"}
            - {name: KUBERNETES_SERVICE_PORT, value: "{{ .Values.k8sServicePort }}"}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          securityContext: {capabilities: {add: [NET_ADMIN]}}
          volumeMounts: [{name: cni, mountPath: /etc/cni/net.d}]
        - name: kube-proxy
          image: e2e.example/workload:v1
          # The last two leave the machine's settings alone.
          command: [kube-proxy, --kubeconfig=/config/kubeconfig, --proxy-mode=nftables, --conntrack-max-per-core=0, --oom-score-adj=0]
          securityContext: {privileged: true}
          volumeMounts: [{name: config, mountPath: /config}]
      volumes:
        - {name: cni, hostPath: {path: /etc/cni/net.d}}
        - {name: config, configMap: {name: cni}}
