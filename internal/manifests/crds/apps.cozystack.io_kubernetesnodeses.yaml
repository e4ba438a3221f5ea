---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: kubernetesnodeses.apps.cozystack.io
spec:
  group: apps.cozystack.io
  names:
    categories:
    - moorage
    kind: KubernetesNodes
    listKind: KubernetesNodesList
    plural: kubernetesnodeses
    singular: kubernetesnodes
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.replicas
      name: Machines
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready Nodes
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.version
      name: Version
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: KubernetesNodes is a pool of workers of one Kubernetes. Its name
          is CLUSTER-POOL.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          appVersion:
            description: AppVersion is the version of Cozystack's chart. It has no
              meaning here.
            maxLength: 253
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: KubernetesNodesSpec describes a pool of identical workers.
            properties:
              cluster:
                description: Cluster names the Kubernetes in this namespace that the
                  workers join.
                maxLength: 32
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'cluster cannot change: make another pool'
                  rule: self == oldSelf
              diskSize:
                default: 20Gi
                description: DiskSize is the least size of the boot disk.
                maxLength: 24
                pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a positive amount of at most 15 digits
                  rule: type(self) == string || (self >= 0 && self < 1000000000000000)
              gpus:
                description: GPUs are passed to each machine. On Proxmox, the part
                  of a name after its last slash is a mapping of the grant.
                items:
                  description: Reference names an object.
                  properties:
                    name:
                      description: Name names another object.
                      maxLength: 253
                      type: string
                  type: object
                maxItems: 32
                type: array
              images:
                description: Images are not honoured.
                properties:
                  kubectl:
                    description: URL locates something outside the cluster.
                    maxLength: 2048
                    type: string
                type: object
              instanceType:
                default: u1.medium
                description: InstanceType sizes the machines, unless resources does.
                maxLength: 63
                type: string
              kernelModules:
                description: KernelModules are loaded at boot. Left out, they are
                  NVIDIA's if a GPU's name starts with nvidia.com/.
                items:
                  description: KernelModule is a module that the image holds.
                  properties:
                    name:
                      maxLength: 64
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_-]*$
                      type: string
                    parameters:
                      items:
                        maxLength: 256
                        type: string
                      maxItems: 32
                      type: array
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
              kubelet:
                description: Kubelet keeps part of each node from pods.
                properties:
                  evictionHardMemory:
                    description: EvictionHardMemory defaults to 7%.
                    maxLength: 24
                    pattern: ^([0-9]{1,2}(\.[0-9]{1,3})?%|[0-9]{1,15}(\.[0-9]{1,3})?([kMGT]|[KMGT]i)?)?$
                    type: string
                  evictionSoftMemory:
                    description: EvictionSoftMemory defaults to 10%.
                    maxLength: 24
                    pattern: ^([0-9]{1,2}(\.[0-9]{1,3})?%|[0-9]{1,15}(\.[0-9]{1,3})?([kMGT]|[KMGT]i)?)?$
                    type: string
                  kubeReservedCpu:
                    description: KubeReservedCPU defaults to 5% of the CPU, within
                      50m to 500m.
                    maxLength: 24
                    pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                    type: string
                  kubeReservedMemory:
                    description: KubeReservedMemory defaults to 5% of memory, within
                      256Mi to 1Gi.
                    maxLength: 24
                    pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                    type: string
                  systemReservedCpu:
                    description: SystemReservedCPU defaults to 5% of the CPU, within
                      50m to 500m.
                    maxLength: 24
                    pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                    type: string
                  systemReservedMemory:
                    description: SystemReservedMemory defaults to 5% of memory, within
                      256Mi to 1Gi.
                    maxLength: 24
                    pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .evictionHardMemory
                  message: evictionHardMemory and evictionSoftMemory must both be
                    percentages, as their defaults 7% and 10% are, or both amounts
                  rule: (self.?evictionHardMemory.orValue("") == "" || self.evictionHardMemory.endsWith("%"))
                    == (self.?evictionSoftMemory.orValue("") == "" || self.evictionSoftMemory.endsWith("%"))
                - fieldPath: .evictionHardMemory
                  message: evictionHardMemory (7% unless set) must be below evictionSoftMemory
                    (10% unless set)
                  rule: '(self.?evictionHardMemory.orValue("") == "" || self.evictionHardMemory.endsWith("%"))
                    != (self.?evictionSoftMemory.orValue("") == "" || self.evictionSoftMemory.endsWith("%"))
                    || (self.?evictionHardMemory.orValue("") == "" ? quantity("7")
                    : quantity(self.evictionHardMemory.replace("%", ""))).isLessThan(self.?evictionSoftMemory.orValue("")
                    == "" ? quantity("10") : quantity(self.evictionSoftMemory.replace("%",
                    "")))'
              labels:
                additionalProperties:
                  description: LabelValue is the value of a label or a taint.
                  maxLength: 63
                  pattern: ^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$
                  type: string
                description: Labels are put on the Nodes.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: each key must be a label's name, such as tier or example.com/tier
                  rule: self.all(key, !format.qualifiedName().validate(key).hasValue())
                - message: 'of kubernetes.io and k8s.io, only node-role, node-restriction,
                    node and kubelet.kubernetes.io are open to pools: choose another
                    prefix'
                  rule: self.all(key, !key.matches('(^|[.])(kubernetes|k8s)[.]io/')
                    || key.matches('^node-role[.]kubernetes[.]io/|(^|[.])(node-restriction|node|kubelet)[.]kubernetes[.]io/'))
              logSerialConsole:
                type: boolean
              maxNodeProvisionTime:
                description: MaxNodeProvisionTime is how long the autoscaler waits
                  for a node. It defaults to 30m.
                maxLength: 6
                type: string
                x-kubernetes-validations:
                - message: must be a positive whole number with s, m or h, such as
                    5m
                  rule: self.matches('^([1-9][0-9]{0,4}[smh])?$')
              maxReplicas:
                description: MaxReplicas is the most that an autoscaler may ask for.
                  It defaults to 10, or to minReplicas if that is more.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              maxUnavailable:
                description: |-
                  MaxUnavailable is how many nodes a rolling replacement may take away before their successors are Ready.
                  It defaults to 0, and to 1 with gpus or while the quota has no room for an extra machine.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              maxUnhealthy:
                default: 50%
                description: MaxUnhealthy stops replacements while more machines than
                  this are unhealthy.
                maxLength: 6
                type: string
                x-kubernetes-validations:
                - message: must be a count such as 1, or a percentage such as 50%
                  rule: self.matches('^([0-9]{1,6}|(100|[0-9]{1,2})%)?$')
              minReplicas:
                default: 0
                description: MinReplicas is how many machines run, unless an autoscaler
                  asks for more.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              network:
                description: 'Network is not honoured: set proxmox.network.'
                properties:
                  name:
                    description: Name names another object.
                    maxLength: 253
                    type: string
                type: object
              nodeStartupTimeout:
                default: 20m
                description: NodeStartupTimeout is how long a machine may go without
                  a node. 0s means forever.
                maxLength: 18
                type: string
                x-kubernetes-validations:
                - message: must be at least 30s, such as 20m, or 0s to wait forever
                  rule: self in ["", "0"] || (self.matches("^([0-9]{1,5}[smh]){1,3}$")
                    && (duration(self) == duration("0s") || duration(self) >= duration("30s")))
              osImage:
                description: OSImage selects among the tenant's images. An empty member
                  counts as set.
                properties:
                  builtin:
                    description: TalosImage identifies a build of Talos. What it leaves
                      out comes from talos.
                    properties:
                      schematicID:
                        description: SchematicID identifies a set of Talos extensions
                          at the Image Factory.
                        maxLength: 64
                        pattern: ^([0-9a-f]{64})?$
                        type: string
                      version:
                        description: TalosVersion is a release of Talos, such as v1.13.6.
                        maxLength: 32
                        pattern: ^(v[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,3}(-[a-z0-9.]+)?)?$
                        type: string
                    type: object
                  factory:
                    description: FactoryImage is a build of Talos from an Image Factory.
                    properties:
                      imageFactoryURL:
                        description: ImageFactoryURL is not honoured.
                        maxLength: 2048
                        type: string
                      schematicID:
                        description: SchematicID identifies a set of Talos extensions
                          at the Image Factory.
                        maxLength: 64
                        pattern: ^([0-9a-f]{64})?$
                        type: string
                      version:
                        description: TalosVersion is a release of Talos, such as v1.13.6.
                        maxLength: 32
                        pattern: ^(v[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,3}(-[a-z0-9.]+)?)?$
                        type: string
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set builtin or factory, not both
                  rule: '!(has(self.builtin) && has(self.factory))'
              podCpuLimit:
                description: Quantity is an amount such as 2, 1500m or 8Gi.
                maxLength: 24
                pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a positive amount of at most 15 digits
                  rule: type(self) == string || (self >= 0 && self < 1000000000000000)
              podCpuRequest:
                description: Quantity is an amount such as 2, 1500m or 8Gi.
                maxLength: 24
                pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a positive amount of at most 15 digits
                  rule: type(self) == string || (self >= 0 && self < 1000000000000000)
              proxmox:
                description: PoolProxmox places a pool's machines. The cluster, then
                  the tenant's grant, supply what is left out.
                properties:
                  additionalNetworks:
                    description: AdditionalNetworks are NICs on private subnets. They
                      follow the first in the order of their names' numbers.
                    items:
                      description: AdditionalNetwork is one more NIC, on a private
                        subnet.
                      properties:
                        mtu:
                          description: MTU is a NIC's largest packet. 0 means the
                            network's.
                          format: int32
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 576 to 65520, or 0 for the network's
                            rule: self == 0 || (self >= 576 && self <= 65520)
                        name:
                          maxLength: 5
                          type: string
                          x-kubernetes-validations:
                          - message: must be one of net1 to net31
                            rule: self.matches('^net([1-9]|[12][0-9]|3[01])$')
                        subnet:
                          description: Name names another object.
                          maxLength: 253
                          minLength: 1
                          type: string
                        vpc:
                          description: Name names another object.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      - subnet
                      - vpc
                      type: object
                    maxItems: 31
                    type: array
                    x-kubernetes-validations:
                    - message: each NIC needs a name of its own
                      rule: self.all(a, self.exists_one(b, a.name == b.name))
                  dnsServers:
                    items:
                      description: IP is an IPv4 or IPv6 address.
                      maxLength: 45
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address, such as 192.0.2.1
                        rule: isIP(self)
                    maxItems: 8
                    type: array
                  full:
                    description: Full copies the template's disk. Without it the clone
                      is linked wherever the storage allows.
                    type: boolean
                  network:
                    description: PoolNetwork picks the network of the machines' first
                      NIC.
                    properties:
                      bridge:
                        description: Bridge and vlan must be those of a network of
                          the grant.
                        maxLength: 15
                        type: string
                      mtu:
                        description: MTU is a NIC's largest packet. 0 means the network's.
                        format: int32
                        type: integer
                        x-kubernetes-validations:
                        - message: must be from 576 to 65520, or 0 for the network's
                          rule: self == 0 || (self >= 576 && self <= 65520)
                      name:
                        description: Name names a network of the grant.
                        maxLength: 253
                        type: string
                      subnet:
                        description: Subnet names one of the VPC's subnets.
                        maxLength: 253
                        type: string
                      vlan:
                        format: int32
                        maximum: 4094
                        minimum: 0
                        type: integer
                      vpc:
                        description: VPC names a VirtualPrivateCloud.
                        maxLength: 253
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .bridge
                      message: 'must not be set beside name or vpc and subnet, whose
                        bridge the platform chooses: remove it'
                      rule: self.?bridge.orValue("") == "" || (self.?name.orValue("")
                        == "" && self.?vpc.orValue("") == "")
                    - fieldPath: .vlan
                      message: 'must not be set beside name or vpc and subnet, whose
                        VLAN the platform chooses: remove it'
                      rule: self.?vlan.orValue(0) == 0 || (self.?name.orValue("")
                        == "" && self.?vpc.orValue("") == "")
                    - fieldPath: .subnet
                      message: 'vpc and subnet go together: set both or neither'
                      rule: (self.?vpc.orValue("") == "") == (self.?subnet.orValue("")
                        == "")
                    - fieldPath: .name
                      message: 'must not be set beside vpc and subnet: remove one
                        or the other'
                      rule: self.?name.orValue("") == "" || self.?vpc.orValue("")
                        == ""
                  pool:
                    description: Pool must be the grant's Proxmox pool.
                    maxLength: 253
                    type: string
                  storage:
                    description: Storage is one of the grant's.
                    maxLength: 100
                    pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                    type: string
                  templateTags:
                    description: TemplateTags must all be among the tags of exactly
                      one of the tenant's images.
                    items:
                      description: Tag is a Proxmox tag.
                      maxLength: 128
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                      type: string
                    maxItems: 32
                    type: array
                type: object
              readyFalseTimeout:
                default: 10m
                description: ReadyFalseTimeout is how long a node may report that
                  it is not Ready.
                maxLength: 6
                type: string
                x-kubernetes-validations:
                - message: must be a positive whole number with s, m or h, such as
                    5m
                  rule: self.matches('^([1-9][0-9]{0,4}[smh])?$')
              readyUnknownTimeout:
                default: 5m
                description: ReadyUnknownTimeout is how long a node may be silent.
                maxLength: 6
                type: string
                x-kubernetes-validations:
                - message: must be a positive whole number with s, m or h, such as
                    5m
                  rule: self.matches('^([1-9][0-9]{0,4}[smh])?$')
              resources:
                description: Resources sizes the machines. CPU rounds up to cores,
                  and memory to MiB.
                properties:
                  cpu:
                    description: Quantity is an amount such as 2, 1500m or 8Gi.
                    maxLength: 24
                    pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a positive amount of at most 15 digits
                      rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                  memory:
                    description: Quantity is an amount such as 2, 1500m or 8Gi.
                    maxLength: 24
                    pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a positive amount of at most 15 digits
                      rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                type: object
                x-kubernetes-validations:
                - message: 'cpu and memory go together: set both, or neither to use
                    instanceType'
                  rule: (self.?cpu.orValue("") == "") == (self.?memory.orValue("")
                    == "")
              roles:
                description: Roles become the labels node-role.kubernetes.io/ROLE.
                items:
                  maxLength: 63
                  pattern: ^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                  type: string
                maxItems: 32
                type: array
              routeTable:
                description: RouteTable is not honoured.
                maxLength: 253
                type: string
              sshKeys:
                description: SSHKeys are not honoured.
                items:
                  maxLength: 16384
                  type: string
                maxItems: 64
                type: array
              storageClass:
                description: StorageClass holds the boot disks on kubevirt. It defaults
                  to the cluster's.
                maxLength: 253
                type: string
              substrate:
                description: Substrate must be the cluster's, and defaults to it.
                enum:
                - ""
                - kubevirt
                - proxmox
                type: string
              taints:
                description: Taints are those that the Nodes register with.
                items:
                  description: Taint keeps pods off a pool unless they tolerate it.
                  properties:
                    effect:
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      maxLength: 16
                      type: string
                    key:
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                      - message: must be a name such as dedicated or example.com/dedicated
                        rule: '!format.qualifiedName().validate(self).hasValue()'
                    value:
                      description: LabelValue is the value of a label or a taint.
                      maxLength: 63
                      pattern: ^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-validations:
                - message: each key may have an effect only once
                  rule: self.all(a, self.exists_one(b, a.key == b.key && a.effect
                    == b.effect))
              talos:
                description: PoolTalos adds to Talos what only a pool can set.
                properties:
                  imageFactoryCA:
                    description: ImageFactoryCA is not honoured.
                    maxLength: 65536
                    type: string
                  imageFactoryURL:
                    description: ImageFactoryURL is not honoured.
                    maxLength: 2048
                    type: string
                  installerRepository:
                    description: InstallerRepository is not honoured.
                    maxLength: 2048
                    type: string
                  registryMirrors:
                    additionalProperties:
                      description: RegistryMirror says where a registry's images are
                        pulled from.
                      properties:
                        endpoints:
                          description: Endpoints are tried in turn.
                          items:
                            maxLength: 512
                            pattern: ^https?://[!-~]+$
                            type: string
                          maxItems: 8
                          minItems: 1
                          type: array
                        skipFallback:
                          description: SkipFallback keeps the registry itself from
                            being tried last.
                          type: boolean
                      required:
                      - endpoints
                      type: object
                    description: RegistryMirrors are keyed by a registry's host, or
                      * for all.
                    maxProperties: 32
                    type: object
                    x-kubernetes-validations:
                    - message: each key must be a registry's host, such as registry.example.com:5000,
                        or *
                      rule: self.all(host, host.matches('^([*]|[a-zA-Z0-9][a-zA-Z0-9.:-]{0,252})$'))
                  schematicID:
                    description: SchematicID selects among the tenant's images.
                    maxLength: 64
                    pattern: ^([0-9a-f]{64})?$
                    type: string
                  sysctls:
                    additionalProperties:
                      description: SysctlValue is the value of a kernel parameter.
                      maxLength: 256
                      type: string
                    description: Sysctls are kernel parameters.
                    maxProperties: 128
                    type: object
                    x-kubernetes-validations:
                    - message: each key must be a kernel parameter, such as vm.max_map_count
                      rule: self.all(key, key.matches('^[a-zA-Z0-9_-]{1,64}([./][a-zA-Z0-9_-]{1,64}){1,8}$'))
                  timeServers:
                    description: TimeServers are NTP servers, by name or address.
                      Left out, Talos uses its own default.
                    items:
                      maxLength: 253
                      pattern: ^[a-zA-Z0-9:]([a-zA-Z0-9.:-]*[a-zA-Z0-9])?$
                      type: string
                    maxItems: 8
                    type: array
                  version:
                    description: Version selects among the tenant's images.
                    maxLength: 32
                    pattern: ^(v[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,3}(-[a-z0-9.]+)?)?$
                    type: string
                type: object
              version:
                description: Version is the kubelets'. It follows the cluster's unless
                  set, and must not be ahead of it.
                enum:
                - ""
                - v1.31
                - v1.32
                - v1.33
                - v1.34
                - v1.35
                maxLength: 8
                type: string
              workerClassName:
                description: WorkerClassName is not honoured.
                maxLength: 253
                type: string
            required:
            - cluster
            type: object
            x-kubernetes-validations:
            - fieldPath: .storageClass
              message: storageClass cannot change
              rule: self.?storageClass.orValue("") == "" || oldSelf.?storageClass.orValue("")
                == "" || self.storageClass == oldSelf.storageClass
            - fieldPath: .version
              message: 'this version is too new for talos.version: Talos 1.11 runs
                Kubernetes up to v1.34, 1.12 up to v1.35, and so on'
              rule: self.?version.orValue("") == "" || !self.?talos.?version.orValue("").startsWith("v1.")
                || int(self.version.split(".")[1]) <= int(self.talos.version.split(".")[1])
                + 23
            - fieldPath: .minReplicas
              message: 'must not be above maxReplicas: raise that too, or remove it'
              rule: '!has(self.maxReplicas) || self.minReplicas <= self.maxReplicas'
            - fieldPath: .osImage
              message: 'osImage and proxmox.templateTags both select the image: remove
                one of the two'
              rule: '!has(self.proxmox) || !has(self.proxmox.templateTags) || self.proxmox.templateTags.size()
                == 0 || !has(self.osImage) || !(has(self.osImage.builtin) || has(self.osImage.factory))'
            - fieldPath: .proxmox.templateTags
              message: 'a talos-vX.Y.Z tag must agree with talos.version: change one
                of the two'
              rule: self.?talos.?version.orValue("") == "" || !has(self.proxmox) ||
                !has(self.proxmox.templateTags) || self.proxmox.templateTags.all(t,
                !t.matches("^talos-v[0-9]") || t.substring(6) == self.talos.version)
            - fieldPath: .logSerialConsole
              message: 'logSerialConsole works only on the kubevirt substrate: remove
                it'
              rule: self.?substrate.orValue("") != "proxmox" || !self.?logSerialConsole.orValue(false)
            - fieldPath: .podCpuLimit
              message: 'podCpuLimit works only on the kubevirt substrate: remove it'
              rule: self.?substrate.orValue("") != "proxmox" || self.?podCpuLimit.orValue("")
                == ""
            - fieldPath: .podCpuRequest
              message: 'podCpuRequest works only on the kubevirt substrate: remove
                it'
              rule: self.?substrate.orValue("") != "proxmox" || self.?podCpuRequest.orValue("")
                == ""
            - fieldPath: .resources.memory
              message: 'the kubelet''s reservations (256Mi each, at least, unless
                set) use up this memory: raise it, or lower kubelet.systemReservedMemory
                and kubeReservedMemory'
              rule: 'self.?resources.?memory.orValue("") == "" || (has(self.kubelet)
                && has(self.kubelet.systemReservedMemory) && self.kubelet.systemReservedMemory
                != "" ? quantity(self.kubelet.systemReservedMemory) : quantity("256Mi")).add(has(self.kubelet)
                && has(self.kubelet.kubeReservedMemory) && self.kubelet.kubeReservedMemory
                != "" ? quantity(self.kubelet.kubeReservedMemory) : quantity("256Mi")).isLessThan(type(self.resources.memory)
                == int ? quantity("0").add(int(self.resources.memory)) : quantity(self.resources.memory))'
            - fieldPath: .resources.cpu
              message: 'the kubelet''s reservations (50m each, at least, unless set)
                use up this CPU: raise it, or lower kubelet.systemReservedCpu and
                kubeReservedCpu'
              rule: 'self.?resources.?cpu.orValue("") == "" || (has(self.kubelet)
                && has(self.kubelet.systemReservedCpu) && self.kubelet.systemReservedCpu
                != "" ? quantity(self.kubelet.systemReservedCpu) : quantity("50m")).add(has(self.kubelet)
                && has(self.kubelet.kubeReservedCpu) && self.kubelet.kubeReservedCpu
                != "" ? quantity(self.kubelet.kubeReservedCpu) : quantity("50m")).isLessThan(type(self.resources.cpu)
                == int ? quantity("0").add(int(self.resources.cpu)) : quantity(self.resources.cpu))'
          status:
            description: NodesStatus is how a pool is doing.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedClusterGeneration:
                description: ObservedClusterGeneration is the generation of the Kubernetes
                  that this status takes into account.
                format: int64
                type: integer
              readyReplicas:
                default: 0
                description: ReadyReplicas counts the machines whose nodes are Ready.
                format: int32
                type: integer
              replicas:
                default: 0
                description: Replicas counts the machines that exist.
                format: int32
                type: integer
              substrate:
                description: Substrate is the one in use.
                enum:
                - ""
                - kubevirt
                - proxmox
                type: string
              version:
                description: Version is the exact release of Kubernetes.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 36 lower-case letters, digits and
            dashes, starting with a letter
          rule: self.metadata.name.matches('^[a-z]([a-z0-9-]{0,34}[a-z0-9])?$')
        - fieldPath: .spec.cluster
          message: metadata.name must be the cluster's name, a dash and the pool's,
            such as shop-md0 for the cluster shop
          rule: self.metadata.name.startsWith(self.spec.cluster + '-')
        - fieldPath: .spec.substrate
          message: 'substrate cannot change: make another pool'
          rule: (self.spec.?substrate.orValue("") == "kubevirt" || self.spec.?substrate.orValue("")
            == "" && oldSelf.?status.?substrate.orValue("") == "kubevirt") == (oldSelf.spec.?substrate.orValue("")
            == "kubevirt" || oldSelf.spec.?substrate.orValue("") == "" && oldSelf.?status.?substrate.orValue("")
            == "kubevirt")
    served: true
    storage: true
    subresources:
      status: {}
