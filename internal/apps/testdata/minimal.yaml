--- # Cluster
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: acme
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
  namespace: acme
spec: {}
--- # LocalControlPlane
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: acme
spec:
  address: 192.0.2.10
  version: v1.34
--- # ProxmoxMachineTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-44136fa355
  namespace: acme
spec:
  template:
    spec:
      cores: 1
      diskSize: 20Gi
      instanceType: u1.medium
      memoryMiB: 4096
      nics:
      - network: workers
--- # Secret
immutable: true
metadata:
  annotations:
    moorage.dev/kubernetes-version: v1.34.3
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-f7ac31afeb
  namespace: acme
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
          cpu: 50m
          memory: 256Mi
        serverTLSBootstrap: true
        systemReserved:
          cpu: 50m
          ephemeral-storage: 256Mi
          memory: 256Mi
          pid: "100"
      image: ghcr.io/siderolabs/kubelet:v1.34.3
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
    capacity.cluster-autoscaler.kubernetes.io/cpu: 900m
    capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 15667Mi
    capacity.cluster-autoscaler.kubernetes.io/labels: node.kubernetes.io/instance-type=u1.medium
    capacity.cluster-autoscaler.kubernetes.io/memory: 3297Mi
    cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: 30m
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "10"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0
  namespace: acme
spec:
  clusterName: kubernetes-shop
  replicas: 1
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
        dataSecretName: kubernetes-shop-md0-f7ac31afeb
      clusterName: kubernetes-shop
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: kubernetes-shop-md0-44136fa355
      version: v1.34.3
--- # MachineHealthCheck
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0
  namespace: acme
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
