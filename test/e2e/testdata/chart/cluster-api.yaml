# Cluster API's own manager, under the names that its manifests have before kustomize changes them.
apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-api}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aggregated-manager-role}
subjects: [{kind: ServiceAccount, name: manager, namespace: system}]
---
apiVersion: v1
kind: Service
metadata: {name: webhook-service, namespace: system}
spec:
  selector: {app: cluster-api}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cluster-api, namespace: system}
spec:
  selector: {matchLabels: {app: cluster-api}}
  template:
    metadata: {labels: {app: cluster-api}}
    spec:
      serviceAccountName: manager
      containers:
        - name: manager
          image: e2e.example/cluster-api:v1
          args: [--webhook-cert-dir=/certs, --diagnostics-address=0, "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields"]
          readinessProbe: {httpGet: {path: /readyz, port: 9440}, periodSeconds: 2, timeoutSeconds: 10}
          volumeMounts: [{name: certs, mountPath: /certs}]
      volumes: [{name: certs, secret: {secretName: webhooks}}]
