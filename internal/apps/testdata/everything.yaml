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
spec:
  dnsServers:
  - 192.0.2.53
--- # LocalControlPlane
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: acme
spec:
  address: 192.0.2.10
  apiServer:
    admissionControllers:
    - AlwaysPullImages
    extraArgs:
    - --event-ttl=2h
    kubeletPreferredAddressTypes:
    - Hostname
  version: v1.34
--- # ProxmoxMachineTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-966711543e
  namespace: acme
spec:
  template:
    spec:
      cores: 4
      diskSize: 40Gi
      dnsServers:
      - 192.0.2.53
      fullClone: true
      image:
        tags:
        - talos
        - talos-v1.13.6
        - schematic-ce4c9805
      instanceType: cx1.xlarge
      memoryMiB: 8192
      nics:
      - addressPoolRef:
          apiGroup: moorage.dev
          kind: AddressPool
          name: kubernetes-shop.workers
        mtu: 1400
        network: workers
      storage: fast
--- # Secret
immutable: true
metadata:
  annotations:
    moorage.dev/kubernetes-version: v1.33.13
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-3929c06bbd
  namespace: acme
stringData:
  machine, without its secrets: |
    features:
      diskQuotaSupport: true
      kubePrism:
        enabled: false
    kernel:
      modules:
      - name: nvme_tcp
        parameters:
        - 'a=b: c'
    kubelet:
      defaultRuntimeSeccompProfileEnabled: true
      disableManifestsDirectory: true
      extraArgs:
        cloud-provider: external
      extraConfig:
        evictionHard:
          imagefs.available: 15%
          imagefs.inodesFree: 5%
          memory.available: 200Mi
          nodefs.available: 10%
          nodefs.inodesFree: 5%
        evictionSoft:
          memory.available: 400Mi
        evictionSoftGracePeriod:
          memory.available: 1m30s
        kubeReserved:
          cpu: "1"
          memory: 300Mi
        registerWithTaints:
        - effect: NoSchedule
          key: dedicated
          value: db
        serverTLSBootstrap: true
        systemReserved:
          cpu: 100m
          ephemeral-storage: 256Mi
          memory: 1Gi
          pid: "100"
      image: ghcr.io/siderolabs/kubelet:v1.33.13
    network:
      extraHostEntries:
      - aliases:
        - api.example.com
        ip: 192.0.2.10
    nodeLabels:
      tier: db
    registries:
      config:
        api.example.com:16999:
          tls:
            ca: KUBERNETES_CA
      mirrors:
        '*':
          endpoints:
          - https://all.example.com
        registry.example.com:
          endpoints:
          - https://one.example.com
          skipFallback: true
    sysctls:
      vm.max_map_count: "262144"
    type: worker
type: cluster.x-k8s.io/secret
--- # MachineDeployment
metadata:
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: 2900m
    capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 34099Mi
    capacity.cluster-autoscaler.kubernetes.io/labels: node-role.kubernetes.io/db=,node.cluster.x-k8s.io/rack=a,node.kubernetes.io/instance-type=cx1.xlarge,tier=db
    capacity.cluster-autoscaler.kubernetes.io/memory: 6668Mi
    capacity.cluster-autoscaler.kubernetes.io/taints: dedicated=db:NoSchedule
    cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: 30m
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "10"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "3"
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0
  namespace: acme
spec:
  clusterName: kubernetes-shop
  replicas: 3
  rollout:
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 1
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
        node-role.kubernetes.io/db: ""
        node.cluster.x-k8s.io/rack: a
    spec:
      bootstrap:
        dataSecretName: kubernetes-shop-md0-3929c06bbd
      clusterName: kubernetes-shop
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: kubernetes-shop-md0-966711543e
      version: v1.33.13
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
    nodeStartupTimeoutSeconds: 5400
    unhealthyNodeConditions:
    - status: Unknown
      timeoutSeconds: 90
      type: Ready
    - status: "False"
      timeoutSeconds: 3600
      type: Ready
  clusterName: kubernetes-shop
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 2
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubernetes-shop
      cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
--- # AddressPool
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop.workers
  namespace: acme
spec:
  addresses:
  - 198.51.100.0/25
  gateway: 198.51.100.1
  parent: workers
  prefix: 24
  segment: lab/vmbr1
