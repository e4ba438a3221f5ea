--- # Cluster
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: tenant-acme
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
      - 10.243.0.0/16
    services:
      cidrBlocks:
      - 10.95.0.0/16
  controlPlaneRef:
    apiGroup: moorage.dev
    kind: LocalControlPlane
    name: kubernetes-shop
  infrastructureRef:
    apiGroup: moorage.dev
    kind: ProxmoxCluster
    name: kubernetes-shop
--- # ProxmoxCluster
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: tenant-acme
spec:
  dnsServers:
  - 192.0.2.53
  hosts:
  - pve1
  - pve2
  storageClasses:
  - fsType: ext4
    name: standard
    storage: acme-volumes
--- # LocalControlPlane
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: tenant-acme
spec:
  address: 192.0.2.10
  version: v1.35
--- # ProxmoxMachineTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-1a6a18313c
  namespace: tenant-acme
spec:
  template:
    spec:
      cores: 4
      diskSize: 20Gi
      dnsServers:
      - 192.0.2.53
      image:
        tags:
        - cozystack
        - schematic-ce4c9805
        - talos
        - talos-v1.13.6
      memoryMiB: 8192
      nics:
      - addressPoolRef:
          apiGroup: moorage.dev
          kind: AddressPool
          name: kubernetes-shop.office
        network: office
--- # Secret
immutable: true
metadata:
  annotations:
    moorage.dev/kubernetes-version: v1.35.3
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-a7beaed236
  namespace: tenant-acme
stringData:
  machine, without its secrets: |
    features:
      diskQuotaSupport: true
      kubePrism:
        enabled: false
    kubelet:
      defaultRuntimeSeccompProfileEnabled: true
      disableManifestsDirectory: true
      extraArgs:
        cloud-provider: external
      extraConfig:
        evictionHard:
          imagefs.available: 15%
          imagefs.inodesFree: 5%
          memory.available: 7%
          nodefs.available: 10%
          nodefs.inodesFree: 5%
        evictionSoft:
          memory.available: 10%
        evictionSoftGracePeriod:
          memory.available: 1m30s
        kubeReserved:
          cpu: 200m
          memory: 409Mi
        serverTLSBootstrap: true
        systemReserved:
          cpu: 200m
          ephemeral-storage: 256Mi
          memory: 409Mi
          pid: "100"
      image: ghcr.io/siderolabs/kubelet:v1.35.3
    network:
      extraHostEntries:
      - aliases:
        - api.example.com
        ip: 192.0.2.10
    registries:
      config:
        api.example.com:16999:
          tls:
            ca: KUBERNETES_CA
    type: worker
type: cluster.x-k8s.io/secret
--- # MachineDeployment
metadata:
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: 3600m
    capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 15667Mi
    capacity.cluster-autoscaler.kubernetes.io/memory: 6800Mi
    cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: 30m
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "4"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2"
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0
  namespace: tenant-acme
spec:
  clusterName: kubernetes-shop
  replicas: 2
  rollout:
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 0
      type: RollingUpdate
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubernetes-shop
      cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: kubernetes-shop
        cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
        moorage.dev/cluster: shop
        moorage.dev/pool: shop-md0
    spec:
      bootstrap:
        dataSecretName: kubernetes-shop-md0-a7beaed236
      clusterName: kubernetes-shop
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: kubernetes-shop-md0-1a6a18313c
      version: v1.35.3
--- # MachineHealthCheck
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0
  namespace: tenant-acme
spec:
  checks:
    nodeStartupTimeoutSeconds: 1200
    unhealthyNodeConditions:
    - status: Unknown
      timeoutSeconds: 300
      type: Ready
    - status: "False"
      timeoutSeconds: 600
      type: Ready
  clusterName: kubernetes-shop
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 50%
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubernetes-shop
      cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
--- # AddressPool
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop.office
  namespace: tenant-acme
spec:
  addresses:
  - 192.0.2.100-192.0.2.139
  gateway: 192.0.2.1
  parent: office
  prefix: 24
  segment: lab/vmbr0
