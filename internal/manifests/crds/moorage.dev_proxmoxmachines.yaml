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
              cores:
                default: 2
                format: int32
                maximum: 1024
                minimum: 1
                type: integer
              cpuType:
                default: x86-64-v2-AES
                description: CPUType is a Proxmox CPU model.
                maxLength: 64
                pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.-]*$
                type: string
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
                  required:
                  - mapping
                  type: object
                maxItems: 16
                type: array
              diskSize:
                anyOf:
                - type: integer
                - type: string
                description: DiskSize is the least size of the boot disk. A larger
                  image is not shrunk.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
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
              fullClone:
                description: FullClone copies the template's disk. Without it the
                  clone is linked wherever the storage allows.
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
                type: object
                x-kubernetes-validations:
                - message: set name or tags, not both
                  rule: '!(has(self.name) && has(self.tags))'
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
                        AddressPoolRef names the pool, of any IPAM provider, that gives the address. It defaults to the network's own.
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
                  type: object
                maxItems: 32
                type: array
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
              standalone:
                description: Standalone is for a machine that no Cluster API Machine
                  owns.
                properties:
                  group:
                    description: Group names the machines in this namespace that are
                      kept on different hosts where there are enough.
                    maxLength: 253
                    type: string
                  userDataSecret:
                    description: UserDataSecret names a Secret in this namespace whose
                      key value holds the guest's user data.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - userDataSecret
                type: object
              storage:
                description: Storage holds the VM's disks. It defaults to the template's
                  if the tenant has that, or else to the tenant's first.
                maxLength: 100
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                type: string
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
          status:
            description: ProxmoxMachineStatus follows Cluster API's contract, and
              holds what the Node's labels are made from.
            properties:
              addresses:
                description: Addresses are the host name and the allocated addresses,
                  first NIC first. They are set before the VM starts.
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
