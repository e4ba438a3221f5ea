apiVersion: v1
kind: Secret
metadata:
  name: operator-proxmox
  namespace: moorage-system
stringData:
  token_id: ${TOKEN}
  token_secret: ${SECRET}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxSite
metadata:
  name: proxmox
spec:
  endpoints:
    - ${URL}
  tls:
    insecureSkipVerify: ${INSECURE:=true}
  operatorTokenSecret: operator-proxmox
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata:
  name: default
spec:
  site: proxmox
  vmids:
    first: 994000
    last: 994999
  storages:
    - local-lvm
  networks:
    - name: ${CLUSTER_NAME}
      bridge: ${BRIDGE}
      vlan: ${VLAN}
      addresses: ${RANGES}
      prefix: ${PREFIX}
      gateway: ${GATEWAY}
---
# A clusterctl template, with variables wherever one can stand.
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  controlPlaneEndpoint:
    host: ${ENDPOINT}
    port: ${PORT:=6443}
  dnsServers: ${DNS}
  hosts: ${HOSTS:=[pve1]}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-worker
spec:
  template:
    spec:
      image:
        vmid: ${TEMPLATE}
      fullClone: ${FULL:=false}
      # Enough for the shop.
      cores: ${CORES:=4}
      memoryMiB: ${MEMORY:=16384} # per VM
      tags: [${TAGS}]
      diskSize: ${DISK:=100}Gi
      nics:
        - network: ${CLUSTER_NAME}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-worker
spec:
  template:
    spec:
      users:
        - name: root
          sshAuthorizedKeys: [${KEYS}]
      files:
        - path: /etc/motd
          content: |
            Welcome to ${CLUSTER_NAME}.
