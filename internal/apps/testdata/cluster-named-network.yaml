--- # Cluster
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-staging
    moorage.dev/cluster: staging
  name: kubernetes-staging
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
    name: kubernetes-staging
  infrastructureRef:
    apiGroup: moorage.dev
    kind: ProxmoxCluster
    name: kubernetes-staging
--- # ProxmoxCluster
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-staging
    moorage.dev/cluster: staging
  name: kubernetes-staging
  namespace: tenant-acme
spec:
  disableVolumes: true
  dnsServers:
  - 192.0.2.53
  - 192.0.2.54
--- # LocalControlPlane
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-staging
    moorage.dev/cluster: staging
  name: kubernetes-staging
  namespace: tenant-acme
spec:
  address: 192.0.2.10
  host: staging.acme.example.com
  version: v1.34
--- # ProxmoxMachineTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-staging
    moorage.dev/cluster: staging
    moorage.dev/pool: staging-edge
  name: kubernetes-staging-edge-822beb77aa
  namespace: tenant-acme
spec:
  template:
    spec:
      cores: 2
      diskSize: 20Gi
      dnsServers:
      - 192.0.2.53
      - 192.0.2.54
      fullClone: true
      image:
        tags:
        - cozystack
        - schematic-ce4c9805
        - talos
        - talos-v1.13.6
      memoryMiB: 4096
      nics:
      - network: workers
      storage: acme-system
--- # Secret
immutable: true
metadata:
  annotations:
    moorage.dev/kubernetes-version: v1.34.3
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-staging
    moorage.dev/cluster: staging
    moorage.dev/pool: staging-edge
  name: kubernetes-staging-edge-0d697399fe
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
          cpu: 100m
          memory: 256Mi
        serverTLSBootstrap: true
        systemReserved:
          cpu: 100m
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
    capacity.cluster-autoscaler.kubernetes.io/cpu: 1800m
    capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 15667Mi
    capacity.cluster-autoscaler.kubernetes.io/labels: node-role.kubernetes.io/ingress-nginx=
    capacity.cluster-autoscaler.kubernetes.io/memory: 3297Mi
    cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: 30m
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "3"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-staging
    moorage.dev/cluster: staging
    moorage.dev/pool: staging-edge
  name: kubernetes-staging-edge
  namespace: tenant-acme
spec:
  clusterName: kubernetes-staging
  replicas: 1
  rollout:
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 0
      type: RollingUpdate
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubernetes-staging
      cluster.x-k8s.io/deployment-name: kubernetes-staging-edge
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: kubernetes-staging
        cluster.x-k8s.io/deployment-name: kubernetes-staging-edge
        moorage.dev/cluster: staging
        moorage.dev/pool: staging-edge
        node-role.kubernetes.io/ingress-nginx: ""
    spec:
      bootstrap:
        dataSecretName: kubernetes-staging-edge-0d697399fe
      clusterName: kubernetes-staging
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: kubernetes-staging-edge-822beb77aa
      version: v1.34.3
--- # MachineHealthCheck
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-staging
    moorage.dev/cluster: staging
    moorage.dev/pool: staging-edge
  name: kubernetes-staging-edge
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
  clusterName: kubernetes-staging
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 50%
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubernetes-staging
      cluster.x-k8s.io/deployment-name: kubernetes-staging-edge
