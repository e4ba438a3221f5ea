# For `moorage bootstrap -f` against `moorage sim`, whose nodes run no pods.
apiVersion: bootstrap.moorage.dev/v1alpha1
kind: ManagementCluster
metadata:
  name: management
  namespace: platform
spec:
  replicas: 1
  externalManager: true
