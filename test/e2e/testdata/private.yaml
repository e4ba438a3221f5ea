# What the operator adds for private subnets. DEBIAN_URL is the test's to fill in.
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxImage
metadata: {name: debian}
spec: {site: proxmox, url: DEBIAN_URL, storage: shared}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxNetworkZone
metadata: {name: default}
spec: {site: proxmox, bridge: vmbr1, vlanRanges: ["200-209"], egress: {image: debian}}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: VirtualPrivateCloud
metadata: {name: prod, namespace: acme}
spec:
  subnets: [{name: workers, cidr: 10.0.0.0/24, proxmox: {}}]
  egress: {enabled: true, replicas: 2}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: VirtualPrivateCloud
metadata: {name: prod, namespace: globex}
spec:
  subnets: [{name: workers, cidr: 10.0.0.0/24, proxmox: {}}]
  egress: {enabled: true}
