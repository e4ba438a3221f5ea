apiVersion: v1
kind: Secret
metadata:
  name: operator-dc1
  namespace: moorage-system
stringData:
  token_id: "kubernetes@pve!cloud"
  token_secret: "00000000-0000-0000-0000-000000000000"
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata:
  name: dc1
spec:
  endpoints:
    - https://pve.example.com:8006/api2/json
  operatorTokenSecret: operator-dc1
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata:
  name: dc2
spec:
  endpoints:
    - https://198.51.100.2:8006/api2/json
  tls:
    insecureSkipVerify: true
  operatorTokenSecret: operator-dc2
# The file given as --cloud-config to proxmox-cloud-controller-manager and proxmox-csi-plugin.
# Users keep it under the key config.yaml of a Secret, or under config in Helm values.
# provider IDs are proxmox://<uuid>
# CSI only
# CCM only, like the rest of this block
