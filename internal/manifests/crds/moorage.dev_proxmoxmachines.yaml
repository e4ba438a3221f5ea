---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/provider: infrastructure-moorage
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: proxmoxmachines.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    - cluster-api
    kind: ProxmoxMachine
    listKind: ProxmoxMachineList
    plural: proxmoxmachines
    shortNames:
    - pxmachine
    singular: proxmoxmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.placement.host
      name: Host
      type: string
    - jsonPath: .spec.placement.vmid
      name: VMID
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'ProxmoxMachine is one VM: Cluster API''s infrastructure machine.
          The guest''s host name is this object''s name.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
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
            default: {}
            description: ProxmoxMachineSpec is a VM's description and what Moorage
              allocated for it.
            properties:
              autoStart:
                description: AutoStart has Moorage start the VM whenever it finds
                  it stopped. It defaults to true, and may be changed at any time.
                type: boolean
              balloonMiB:
                description: |-
                  BalloonMiB is the least memory that a host under pressure leaves the VM, and 0 removes the balloon device.
                  Left out, the VM keeps all of its memory.
                format: int32
                minimum: 0
                type: integer
              chipset:
                description: Chipset defaults to the template's.
                enum:
                - i440fx
                - q35
                type: string
              cores:
                default: 2
                description: Cores is the total of virtual CPUs.
                format: int32
                maximum: 1024
                minimum: 1
                type: integer
              cpuLimit:
                description: CPULimit caps the VM at the time of this many host CPUs.
                format: int32
                maximum: 128
                minimum: 1
                type: integer
              cpuType:
                default: x86-64-v2-AES
                description: CPUType is a Proxmox CPU model.
                maxLength: 64
                pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.-]*$
                type: string
              description:
                description: Description goes into the VM's notes, above the stamp.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: must not hold what looks like one of Moorage's stamps
                  rule: '!self.matches(''moorage(-[a-z]+)?/[0-9]'')'
              devices:
                description: Devices are passed through from the host.
                items:
                  description: Device is one PCI device, such as a GPU.
                  properties:
                    mapping:
                      description: Mapping must be among the tenant's devices.
                      maxLength: 128
                      pattern: ^[a-zA-Z][a-zA-Z0-9_-]+$
                      type: string
                    pcie:
                      description: PCIe shows it as a PCI Express device, which makes
                        the chipset q35.
                      type: boolean
                    primaryGPU:
                      description: PrimaryGPU makes it the VM's display.
                      type: boolean
                    resource:
                      description: Resource is what the device's plugin offers pods,
                        such as nvidia.com/gpu. An autoscaler needs it to grow a pool
                        from zero.
                      maxLength: 253
                      pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?/[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                      type: string
                  required:
                  - mapping
                  type: object
                maxItems: 16
                type: array
              diskOptions:
                description: DiskOptions are the boot disk's.
                properties:
                  backup:
                    description: Backup includes the disk in the VM's backups.
                    type: boolean
                  cache:
                    enum:
                    - none
                    - directsync
                    - writethrough
                    - writeback
                    - unsafe
                    type: string
                  discard:
                    description: Discard gives freed blocks back to a thin storage.
                      An empty disk has it on.
                    type: boolean
                  format:
                    description: Format applies on a storage that holds files, since
                      any other has only raw disks. On the boot disk it makes the
                      clone a full one.
                    enum:
                    - raw
                    - qcow2
                    - vmdk
                    type: string
                  ioThread:
                    description: IOThread gives a virtio disk a thread of its own.
                    type: boolean
                  readIOPS:
                    format: int32
                    minimum: 1
                    type: integer
                  readMBps:
                    format: int32
                    minimum: 1
                    type: integer
                  ssd:
                    description: SSD shows a disk that is not virtio as a solid-state
                      drive.
                    type: boolean
                  writeIOPS:
                    format: int32
                    minimum: 1
                    type: integer
                  writeMBps:
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              diskSize:
                anyOf:
                - type: integer
                - type: string
                description: DiskSize is the least size of the boot disk. A larger
                  image is not shrunk.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              disks:
                description: Disks come on top of the boot disk.
                items:
                  description: Disk is an empty disk that lives and dies with its
                    VM.
                  properties:
                    backup:
                      description: Backup includes the disk in the VM's backups.
                      type: boolean
                    cache:
                      enum:
                      - none
                      - directsync
                      - writethrough
                      - writeback
                      - unsafe
                      type: string
                    discard:
                      description: Discard gives freed blocks back to a thin storage.
                        An empty disk has it on.
                      type: boolean
                    format:
                      description: Format applies on a storage that holds files, since
                        any other has only raw disks. On the boot disk it makes the
                        clone a full one.
                      enum:
                      - raw
                      - qcow2
                      - vmdk
                      type: string
                    ioThread:
                      description: IOThread gives a virtio disk a thread of its own.
                      type: boolean
                    name:
                      description: Name is the disk's serial number, so the guest
                        finds it as /dev/disk/by-id/virtio-NAME.
                      maxLength: 20
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    readIOPS:
                      format: int32
                      minimum: 1
                      type: integer
                    readMBps:
                      format: int32
                      minimum: 1
                      type: integer
                    size:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Size is rounded up to whole mebibytes.
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    ssd:
                      description: SSD shows a disk that is not virtio as a solid-state
                        drive.
                      type: boolean
                    storage:
                      description: Storage defaults to the machine's.
                      maxLength: 100
                      pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                      type: string
                    writeIOPS:
                      format: int32
                      minimum: 1
                      type: integer
                    writeMBps:
                      format: int32
                      minimum: 1
                      type: integer
                  required:
                  - name
                  - size
                  type: object
                maxItems: 15
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              dnsServers:
                description: DNSServers default to the cluster's.
                items:
                  description: IP is an IPv4 or IPv6 address.
                  maxLength: 45
                  type: string
                  x-kubernetes-validations:
                  - message: must be an IP address, such as 192.0.2.1
                    rule: isIP(self)
                maxItems: 8
                type: array
              firmware:
                description: Firmware defaults to the template's.
                enum:
                - BIOS
                - UEFI
                - UEFISecureBoot
                type: string
              fullClone:
                description: FullClone copies the template's disk. Without it the
                  clone is linked wherever the storage allows.
                type: boolean
              highAvailability:
                description: HighAvailability has Proxmox HA restart the VM on another
                  of its hosts. All its disks must be on shared storage.
                type: boolean
              hosts:
                description: Hosts narrows the cluster's hosts for this machine.
                items:
                  description: HostName names a Proxmox node.
                  maxLength: 63
                  pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                  type: string
                maxItems: 128
                type: array
              id:
                description: 'ID is the machine''s identity: the VM''s SMBIOS UUID,
                  and part of its stamp. Moorage allocates it.'
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              image:
                description: ImageSelector picks one of the images that the tenant
                  may boot. Empty picks the tenant's default.
                properties:
                  match:
                    description: |-
                      Match says which images the tags select: any that has them all (Subset, the default), one that has no others
                      (Exact), or the one with the fewest others (Closest).
                    enum:
                    - Subset
                    - Exact
                    - Closest
                    type: string
                  name:
                    description: Name names a ProxmoxImage.
                    maxLength: 253
                    type: string
                  tags:
                    description: Tags must all be among the tags of exactly one image.
                    items:
                      description: Tag is a Proxmox tag.
                      maxLength: 128
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                      type: string
                    maxItems: 32
                    type: array
                  vmid:
                    description: VMID names a template, and with it the copies that
                      have the same tags on other hosts.
                    format: int32
                    minimum: 100
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: set only one of name, tags and vmid
                  rule: '[has(self.name), has(self.tags), has(self.vmid)].filter(x,
                    x).size() <= 1'
              instanceType:
                description: InstanceType is the Node's instance-type label. It defaults
                  to the size, such as 2c-4096m.
                maxLength: 63
                pattern: ^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                type: string
              memoryMiB:
                default: 4096
                format: int32
                maximum: 16777216
                minimum: 16
                type: integer
              nics:
                description: NICs become net0, net1 and so on. Empty means one NIC
                  on the tenant's first network.
                items:
                  description: NIC attaches a VM to one of the tenant's networks.
                  properties:
                    addressPoolRef:
                      description: |-
                        AddressPoolRef names a pool, of any IPAM provider, that takes the place of the network's own.
                        The address must lie among the network's.
                      properties:
                        apiGroup:
                          description: |-
                            apiGroup of the IPPool.
                            apiGroup must be fully qualified domain name.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        kind:
                          description: |-
                            kind of the IPPool.
                            kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                          maxLength: 63
                          minLength: 1
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                        name:
                          description: |-
                            name of the IPPool.
                            name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - apiGroup
                      - kind
                      - name
                      type: object
                    dnsServers:
                      description: DNSServers are asked besides the machine's.
                      items:
                        description: IP is an IPv4 or IPv6 address.
                        maxLength: 45
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IP address, such as 192.0.2.1
                          rule: isIP(self)
                      maxItems: 8
                      type: array
                    extraPoolRefs:
                      description: ExtraPoolRefs each give one more address, without
                        a route.
                      items:
                        description: IPPoolReference is a reference to an IPPool.
                        properties:
                          apiGroup:
                            description: |-
                              apiGroup of the IPPool.
                              apiGroup must be fully qualified domain name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          kind:
                            description: |-
                              kind of the IPPool.
                              kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                            type: string
                          name:
                            description: |-
                              name of the IPPool.
                              name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - apiGroup
                        - kind
                        - name
                        type: object
                      maxItems: 8
                      type: array
                    firewall:
                      description: Firewall passes the NIC's traffic through Proxmox's
                        firewall.
                      type: boolean
                    ipv4:
                      description: IPv4 defaults to Pool if the network has IPv4 addresses,
                        and otherwise to None.
                      enum:
                      - Pool
                      - DHCP
                      - None
                      type: string
                    ipv6:
                      description: IPv6 defaults to Pool if the network has IPv6 addresses,
                        and otherwise to None.
                      enum:
                      - Pool
                      - DHCP
                      - None
                      type: string
                    ipv6PoolRef:
                      description: IPv6PoolRef does the same for the second family
                        of a dual-stack network.
                      properties:
                        apiGroup:
                          description: |-
                            apiGroup of the IPPool.
                            apiGroup must be fully qualified domain name.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        kind:
                          description: |-
                            kind of the IPPool.
                            kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                          maxLength: 63
                          minLength: 1
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                        name:
                          description: |-
                            name of the IPPool.
                            name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - apiGroup
                      - kind
                      - name
                      type: object
                    metric:
                      description: Metric is that of the default routes. It defaults
                        to 100 plus the NIC's index, and the lowest wins.
                      format: int32
                      minimum: 1
                      type: integer
                    model:
                      description: Model defaults to virtio.
                      enum:
                      - virtio
                      - e1000
                      - e1000e
                      - rtl8139
                      - vmxnet3
                      type: string
                    mtu:
                      description: MTU defaults to the network's.
                      format: int32
                      maximum: 65520
                      minimum: 576
                      type: integer
                    network:
                      description: Network names a network of the tenant's grant.
                        It defaults to the first.
                      maxLength: 63
                      type: string
                    noDefaultRoute:
                      description: NoDefaultRoute leaves out the route through the
                        pool's gateway.
                      type: boolean
                    nodeIP:
                      description: NodeIP makes this NIC's addresses the Node's own.
                        Without it they are the first NIC's.
                      type: boolean
                    queues:
                      description: Queues is the number of a virtio NIC's packet queues.
                      format: int32
                      maximum: 64
                      minimum: 1
                      type: integer
                    rateMBps:
                      description: RateMBps limits traffic, in megabytes a second.
                      format: int32
                      minimum: 1
                      type: integer
                    routes:
                      items:
                        description: Route is a static route.
                        properties:
                          metric:
                            format: int32
                            minimum: 1
                            type: integer
                          table:
                            description: Table defaults to the VRF's, or else to the
                              main one.
                            format: int32
                            minimum: 1
                            type: integer
                          to:
                            description: Subnet is a CIDR of either family.
                            maxLength: 49
                            type: string
                            x-kubernetes-validations:
                            - message: must be a CIDR, such as 192.0.2.0/24, or 0.0.0.0/0
                                for everywhere
                              rule: isCIDR(self)
                          via:
                            description: Via is left out for a destination on the
                              link.
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IP address, such as 192.0.2.1
                              rule: isIP(self)
                        required:
                        - to
                        type: object
                      maxItems: 32
                      type: array
                    routingPolicy:
                      description: RoutingPolicy is not for Talos, which does not
                        read it from a seed.
                      items:
                        description: RoutingRule picks the routing table for some
                          traffic.
                        properties:
                          from:
                            description: Subnet is a CIDR of either family.
                            maxLength: 49
                            type: string
                            x-kubernetes-validations:
                            - message: must be a CIDR, such as 192.0.2.0/24, or 0.0.0.0/0
                                for everywhere
                              rule: isCIDR(self)
                          priority:
                            format: int32
                            minimum: 1
                            type: integer
                          table:
                            description: Table is required on a NIC. In a VRF it is
                              the VRF's.
                            format: int32
                            minimum: 1
                            type: integer
                          to:
                            description: Subnet is a CIDR of either family.
                            maxLength: 49
                            type: string
                            x-kubernetes-validations:
                            - message: must be a CIDR, such as 192.0.2.0/24, or 0.0.0.0/0
                                for everywhere
                              rule: isCIDR(self)
                        type: object
                        x-kubernetes-validations:
                        - message: set from, to or both
                          rule: has(self.from) || has(self.to)
                      maxItems: 32
                      type: array
                    trunks:
                      description: Trunks name further networks of the grant, on the
                        same bridge, whose VLANs reach the guest tagged.
                      items:
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 32
                      type: array
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-validations:
                - message: at most one NIC has nodeIP
                  rule: self.filter(n, has(n.nodeIP) && n.nodeIP).size() <= 1
              numa:
                description: NUMA shows each socket as a NUMA node.
                type: boolean
              options:
                description: VMOptions are Proxmox's lesser options. What is left
                  out stays as the template has it.
                properties:
                  acpi:
                    type: boolean
                  kvm:
                    description: KVM is hardware virtualisation.
                    type: boolean
                  localTime:
                    description: LocalTime sets the VM's clock to the host's local
                      time.
                    type: boolean
                  memoryShares:
                    description: MemoryShares weighs the VM against others when the
                      host balloons them.
                    format: int32
                    maximum: 50000
                    minimum: 0
                    type: integer
                  osType:
                    enum:
                    - other
                    - l24
                    - l26
                    - solaris
                    - wxp
                    - w2k
                    - w2k3
                    - w2k8
                    - wvista
                    - win7
                    - win8
                    - win10
                    - win11
                    type: string
                  tablet:
                    type: boolean
                  timeDriftFix:
                    type: boolean
                type: object
              placement:
                description: Placement is saved before the VM is made. Moorage allocates
                  it.
                properties:
                  host:
                    description: HostName names a Proxmox node.
                    maxLength: 63
                    pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                    type: string
                  image:
                    description: Image names the ProxmoxImage, if the VM is cloned
                      from one.
                    maxLength: 253
                    type: string
                  reserved:
                    description: Reserved is what the machine counts for against its
                      host and its tenant's quota.
                    properties:
                      cores:
                        description: Cores and the memory are 0 for a retired replica,
                          which counts only with its disks.
                        format: int32
                        minimum: 0
                        type: integer
                      devices:
                        description: Devices has a mapping once for each device.
                        items:
                          description: MappingID names a Proxmox PCI resource mapping.
                          maxLength: 128
                          pattern: ^[a-zA-Z][a-zA-Z0-9_-]+$
                          type: string
                        maxItems: 16
                        type: array
                      diskMiB:
                        additionalProperties:
                          format: int64
                          type: integer
                        description: DiskMiB is by storage.
                        maxProperties: 16
                        type: object
                        x-kubernetes-validations:
                        - message: must be between 0 and 16 PiB
                          rule: self.all(s, self[s] >= 0 && self[s] <= 17179869184)
                      highAvailability:
                        description: HighAvailability says that Proxmox's HA configuration
                          may have entries for the VM.
                        type: boolean
                      imageMiB:
                        description: ImageMiB is the size of the template's boot disk,
                          if it was known. DiskMiB includes it.
                        format: int64
                        maximum: 17179869184
                        minimum: 0
                        type: integer
                      memoryMiB:
                        format: int32
                        minimum: 0
                        type: integer
                    required:
                    - cores
                    - memoryMiB
                    type: object
                  storage:
                    description: Storage holds the VM's disks.
                    maxLength: 100
                    pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                    type: string
                  template:
                    description: Template is what the VM is cloned from. It is saved
                      before the clone is asked for.
                    properties:
                      host:
                        description: HostName names a Proxmox node.
                        maxLength: 63
                        pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                        type: string
                      storage:
                        description: StorageID names a Proxmox storage.
                        maxLength: 100
                        pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                        type: string
                      vmid:
                        format: int32
                        minimum: 100
                        type: integer
                    required:
                    - host
                    - storage
                    - vmid
                    type: object
                  vmid:
                    format: int32
                    minimum: 100
                    type: integer
                required:
                - host
                - storage
                - vmid
                type: object
              providerID:
                description: ProviderID is proxmox://ID, set once the VM has started.
                maxLength: 512
                type: string
              searchDomains:
                items:
                  maxLength: 253
                  pattern: ^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?$
                  type: string
                maxItems: 6
                type: array
              sockets:
                description: Sockets share the cores equally. It defaults to 1.
                format: int32
                maximum: 16
                minimum: 1
                type: integer
              standalone:
                description: Standalone is for a machine that no Cluster API Machine
                  owns.
                properties:
                  group:
                    description: Group names the machines in this namespace that are
                      kept on different hosts where there are enough.
                    maxLength: 253
                    type: string
                  replica:
                    description: Replica is written by a ProxmoxInstance.
                    properties:
                      archive:
                        description: Archive is what a container is made from, unless
                          the machine's image names a template.
                        maxLength: 255
                        pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]:vztmpl/[a-zA-Z0-9][a-zA-Z0-9_.+~-]*\.tar(\.(gz|xz|zst|bz2))?$
                        type: string
                      disks:
                        description: Disks says more about the machine's disks. A
                          container has its Nth disk as mpN, so those keep their order.
                        items:
                          description: ReplicaDisk is about the machine's disk of
                            the same name.
                          properties:
                            keep:
                              description: Keep lets the disk outlive the replica.
                                Moorage clears it once a retired guest lacks the disk.
                              type: boolean
                            mountPath:
                              description: MountPath is an absolute path whose parts
                                begin with a letter, a digit or an underscore.
                              maxLength: 200
                              pattern: ^(/[a-zA-Z0-9_][a-zA-Z0-9_.-]*)+$
                              type: string
                            name:
                              maxLength: 20
                              type: string
                          required:
                          - mountPath
                          - name
                          type: object
                        maxItems: 15
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      index:
                        description: Index tells an instance's replicas apart. A machine
                          takes over the disks that retired ones of its index keep.
                        format: int32
                        minimum: 0
                        type: integer
                      instance:
                        description: Instance names the ProxmoxInstance, which need
                          not exist any more.
                        maxLength: 63
                        minLength: 1
                        type: string
                      retired:
                        description: Retired stops the guest for good, and strips
                          it of all but the disks that it keeps. With none, the machine
                          is deleted.
                        type: boolean
                      runtime:
                        description: Runtime is what an instance's replicas run as.
                        enum:
                        - vm
                        - lxc
                        type: string
                      sshKeys:
                        items:
                          description: SSHKey is one public key, as in authorized_keys
                            but without options.
                          maxLength: 4096
                          pattern: ^(ssh-(ed25519|rsa)|ecdsa-sha2-nistp(256|384|521)|sk-(ssh-ed25519|ecdsa-sha2-nistp256)@openssh\.com)
                            [A-Za-z0-9+/]+={0,2}( [ -~]*)?\n?$
                          type: string
                        maxItems: 16
                        type: array
                      userData:
                        maxLength: 65536
                        type: string
                    required:
                    - index
                    - instance
                    - runtime
                    type: object
                    x-kubernetes-validations:
                    - message: 'a replica stays what it is: instance, index and runtime
                        are fixed'
                      rule: self.instance == oldSelf.instance && self.index == oldSelf.index
                        && self.runtime == oldSelf.runtime
                    - fieldPath: .retired
                      message: a retired machine never runs again
                      rule: '!has(oldSelf.retired) || !oldSelf.retired || (has(self.retired)
                        && self.retired)'
                  userDataSecret:
                    description: UserDataSecret names a Secret in this namespace whose
                      key value holds the guest's user data.
                    maxLength: 253
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .userDataSecret
                  message: userDataSecret is required, except for a replica
                  rule: has(self.userDataSecret) != has(self.replica)
              startOnBoot:
                description: StartOnBoot has the host start the VM when it boots.
                  It defaults to true.
                type: boolean
              storage:
                description: Storage holds the VM's disks. It defaults to the template's
                  if the tenant has that, or else to the tenant's first.
                maxLength: 100
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                type: string
              tags:
                description: Tags replace the template's on the VM.
                items:
                  description: Tag is a Proxmox tag.
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                  type: string
                maxItems: 32
                type: array
              vmids:
                description: VMIDs narrows the tenant's range for this machine.
                properties:
                  first:
                    format: int32
                    maximum: 999999999
                    minimum: 100
                    type: integer
                  last:
                    format: int32
                    maximum: 999999999
                    minimum: 100
                    type: integer
                required:
                - first
                - last
                type: object
                x-kubernetes-validations:
                - message: first must not be above last
                  rule: self.first <= self.last
              vrfs:
                description: VRFs are not for Talos, which does not read them from
                  a seed.
                items:
                  description: VRF gives some of the guest's NICs a routing table
                    of their own.
                  properties:
                    name:
                      description: Name is the device's in the guest.
                      maxLength: 15
                      pattern: ^[a-zA-Z][a-zA-Z0-9_-]*$
                      type: string
                    nics:
                      description: NICs are indexes into the machine's nics, from
                        0.
                      items:
                        format: int32
                        maximum: 31
                        minimum: 0
                        type: integer
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    routes:
                      items:
                        description: Route is a static route.
                        properties:
                          metric:
                            format: int32
                            minimum: 1
                            type: integer
                          table:
                            description: Table defaults to the VRF's, or else to the
                              main one.
                            format: int32
                            minimum: 1
                            type: integer
                          to:
                            description: Subnet is a CIDR of either family.
                            maxLength: 49
                            type: string
                            x-kubernetes-validations:
                            - message: must be a CIDR, such as 192.0.2.0/24, or 0.0.0.0/0
                                for everywhere
                              rule: isCIDR(self)
                          via:
                            description: Via is left out for a destination on the
                              link.
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IP address, such as 192.0.2.1
                              rule: isIP(self)
                        required:
                        - to
                        type: object
                      maxItems: 32
                      type: array
                    routingPolicy:
                      description: RoutingPolicy is not for Talos, which does not
                        read it from a seed.
                      items:
                        description: RoutingRule picks the routing table for some
                          traffic.
                        properties:
                          from:
                            description: Subnet is a CIDR of either family.
                            maxLength: 49
                            type: string
                            x-kubernetes-validations:
                            - message: must be a CIDR, such as 192.0.2.0/24, or 0.0.0.0/0
                                for everywhere
                              rule: isCIDR(self)
                          priority:
                            format: int32
                            minimum: 1
                            type: integer
                          table:
                            description: Table is required on a NIC. In a VRF it is
                              the VRF's.
                            format: int32
                            minimum: 1
                            type: integer
                          to:
                            description: Subnet is a CIDR of either family.
                            maxLength: 49
                            type: string
                            x-kubernetes-validations:
                            - message: must be a CIDR, such as 192.0.2.0/24, or 0.0.0.0/0
                                for everywhere
                              rule: isCIDR(self)
                        type: object
                        x-kubernetes-validations:
                        - message: set from, to or both
                          rule: has(self.from) || has(self.to)
                      maxItems: 32
                      type: array
                    table:
                      format: int32
                      minimum: 1
                      type: integer
                      x-kubernetes-validations:
                      - message: tables 253 to 255 are the kernel's own
                        rule: self < 253 || self > 255
                  required:
                  - name
                  - nics
                  - table
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - fieldPath: .id
              message: 'id cannot change or be removed: it is in the VM''s stamp'
              rule: '!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)'
            - fieldPath: .providerID
              message: providerID cannot change or be removed
              rule: '!has(oldSelf.providerID) || (has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - fieldPath: .placement
              message: the VMID cannot change once the VM exists
              rule: '!has(oldSelf.providerID) || !has(oldSelf.placement) || (has(self.placement)
                && self.placement.vmid == oldSelf.placement.vmid)'
            - fieldPath: .placement
              message: what is reserved cannot change once the VM exists
              rule: (has(self.standalone) && has(self.standalone.replica)) || !has(oldSelf.providerID)
                || !has(oldSelf.placement) || !has(oldSelf.placement.reserved) ||
                (has(self.placement) && has(self.placement.reserved) && self.placement.reserved
                == oldSelf.placement.reserved)
            - fieldPath: .standalone
              message: a machine is a replica from the start, or never
              rule: (has(self.standalone) && has(self.standalone.replica)) == (has(oldSelf.standalone)
                && has(oldSelf.standalone.replica))
            - fieldPath: .sockets
              message: cores is the total of virtual CPUs, so sockets must divide
                it
              rule: '!has(self.sockets) || self.cores % self.sockets == 0'
            - fieldPath: .balloonMiB
              message: balloonMiB must not be above memoryMiB
              rule: '!has(self.balloonMiB) || self.balloonMiB <= self.memoryMiB'
          status:
            description: ProxmoxMachineStatus follows Cluster API's contract, and
              holds what the Node's labels are made from.
            properties:
              addresses:
                description: Addresses are the host name and the allocated addresses,
                  the Node's own first. They are set before the VM starts.
                items:
                  description: MachineAddress contains information for the node's
                    address.
                  properties:
                    address:
                      description: address is the machine address.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: type is the machine address type, one of Hostname,
                        ExternalIP, InternalIP, ExternalDNS or InternalDNS.
                      enum:
                      - Hostname
                      - ExternalIP
                      - InternalIP
                      - ExternalDNS
                      - InternalDNS
                      type: string
                  required:
                  - address
                  - type
                  type: object
                type: array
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
              failureDomain:
                description: FailureDomain is the one that the VM is in now.
                maxLength: 256
                type: string
              initialization:
                description: Initialization is Cluster API's signal that an infrastructure
                  object has been provisioned once.
                properties:
                  provisioned:
                    type: boolean
                type: object
              instanceType:
                type: string
              region:
                type: string
              zone:
                description: Zone is the failure domain, or else the host.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: a machine's name has at most 63 characters, because it is the guest's
            host name
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
