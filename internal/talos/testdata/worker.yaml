version: v1alpha1
machine:
  type: worker
  token: aaaaaa.aaaaaaaaaaaaaaaa
  ca:
    crt: TALOS_CA
  kubelet:
    image: ghcr.io/siderolabs/kubelet:v1.34.3
    extraArgs:
      cloud-provider: external
    extraConfig:
      serverTLSBootstrap: true
      registerWithTaints:
        - key: gpu
          value: "true"
          effect: NoSchedule
      systemReserved:
        cpu: 50m
        memory: 256Mi
        pid: "100"
        ephemeral-storage: 256Mi
      kubeReserved:
        cpu: "1"
        memory: 300Mi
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
    defaultRuntimeSeccompProfileEnabled: true
    disableManifestsDirectory: true
    nodeIP:
      validSubnets:
        - 192.0.2.0/24
  network:
    extraHostEntries:
      - ip: 192.0.2.1
        aliases:
          - demo.example
  nodeLabels:
    example.com/gpu: "true"
    tier: "1"
  sysctls:
    kernel.core_pattern: |-
      x
      ---
      machine: {type: controlplane}
    vm.max_map_count: "262144"
  kernel:
    modules:
      - name: drbd
        parameters:
          - usermode_helper=disabled
  time:
    servers:
      - ntp.example
      - 192.0.2.123
  registries:
    mirrors:
      '*':
        endpoints:
          - https://mirror.example
        skipFallback: true
    config:
      demo.example:16999:
        tls:
          ca: KUBERNETES_CA
  features:
    diskQuotaSupport: true
    kubePrism:
      enabled: false
cluster:
  id: aWQ=
  secret: c2VjcmV0
  clusterName: demo
  controlPlane:
    endpoint: https://demo.example:6443
  token: "123456.1234567890123456"
  ca:
    crt: KUBERNETES_CA
  network:
    dnsDomain: cozy.local
    podSubnets:
      - 10.243.0.0/16
    serviceSubnets:
      - 10.95.0.0/16
  discovery:
    enabled: false
