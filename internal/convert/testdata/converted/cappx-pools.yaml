apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata:
  name: proxmox
spec:
  endpoints:
    - https://192.0.2.11:8006/api2/json
  operatorTokenSecret: operator-proxmox
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxImage
metadata:
  name: node
spec:
  site: proxmox
  url: https://images.example.com/node.qcow2
  storage: ceph
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata:
  name: lab
spec:
  site: proxmox
  pool: lab
  vmids:
    first: 500
    last: 600
  storages:
    - ceph
  networks:
    - name: nodes
      bridge: vmbr1
      vlan: 40
      addresses:
        - 198.51.100.10-198.51.100.19
        - 198.51.100.21-198.51.100.31
        - 198.51.100.36-198.51.100.50
      prefix: 24
      gateway: 198.51.100.1
    - name: vmbr1-42
      bridge: vmbr1
      vlan: 42
      dhcp: true
    - name: fixed
      bridge: vmbr1
      vlan: 41
      addresses:
        - 203.0.113.9
      prefix: 24
      gateway: 203.0.113.1
---
# The fields of CAPPX's pull request 95, and its rarer ones.
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata: {name: lab, namespace: lab}
spec:
  hosts: [pve1, pve2]
  failureDomains:
    perHost: true
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata: {name: pooled, namespace: lab}
spec:
  template:
    spec:
      vmids:
        first: 500
        last: 599
      hosts: [pve2]
      image:
        name: node
      nics:
        - network: nodes
          model: e1000
          firewall: true
      cores: 6
      sockets: 2
      cpuType: host
      cpuLimit: 4
      firmware: UEFI
      diskSize: 0.5Ti
      storage: ceph
      dnsServers:
        - 192.0.2.53
        - 192.0.2.54
      searchDomains:
        - lab.example.com
      numa: true
      balloonMiB: 1024
      options:
        osType: l26
      tags: [lab]
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {name: fixed, namespace: lab}
spec:
  hosts:
    - pve1
  vmids:
    first: 600
    last: 600
  image:
    name: node
  nics:
    - network: fixed
      rateMBps: 13
      firewall: false
      trunks:
        - vmbr1-42
  diskSize: 50Gi
