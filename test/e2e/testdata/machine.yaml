# A plain Cluster API machine of the cluster kubernetes-plain. Its bootstrap data is in the Secret debian.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: debian}
spec:
  clusterName: kubernetes-plain
  bootstrap: {dataSecretName: debian}
  infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: debian}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {name: debian}
spec: {cores: 1, memoryMiB: 2048, diskSize: 8Gi}
