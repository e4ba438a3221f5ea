# For `moorage bootstrap -f`. docs/bootstrap.md describes every field.
apiVersion: bootstrap.moorage.dev/v1alpha1
kind: ManagementCluster
metadata:
  name: management
  namespace: platform
spec:
  replicas: 3
  moorageImage: registry.example.net/moorage:v1
  volumes:
    local: {}
