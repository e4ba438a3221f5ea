# A clusterctl template, with variables wherever one can stand.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  controlPlaneEndpoint:
    host: ${ENDPOINT}
    port: ${PORT:=6443}
  ipv4Config:
    addresses: ${RANGES}
    prefix: ${PREFIX}
    gateway: ${GATEWAY}
  dnsServers: ${DNS}
  allowedNodes: ${HOSTS:=[pve1]}
  credentialsRef:
    name: "${CLUSTER_NAME}-credentials"
---
apiVersion: v1
kind: Secret
metadata:
  name: "${CLUSTER_NAME}-credentials"
stringData:
  url: ${URL}
  token: ${TOKEN}
  secret: ${SECRET}
  insecure: "${INSECURE:=true}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-worker
spec:
  template:
    spec:
      templateID: ${TEMPLATE}
      full: ${FULL:=false}
      # Enough for the shop.
      numCores: ${CORES:=4}
      memoryMiB: ${MEMORY:=16384} # per VM
      tags: [${TAGS}]
      disks:
        bootVolume:
          sizeGb: ${DISK:=100}
      network:
        networkDevices:
          - bridge: ${BRIDGE}
            vlan: ${VLAN}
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
