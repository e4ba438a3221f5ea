apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {name: sample}
spec: {version: v1.34}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {name: sample-md0}
spec: {cluster: sample, minReplicas: 2, maxReplicas: 3}
