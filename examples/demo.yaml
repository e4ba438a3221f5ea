# A cluster with three workers. The image, network and storage are the tenant's defaults.
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata:
  name: demo
  namespace: demo
spec:
  version: v1.34
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata:
  name: demo-md0
  namespace: demo
spec:
  cluster: demo
  minReplicas: 3
  instanceType: u1.medium
