---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
  name: proxmoxinstances.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ProxmoxInstance
    listKind: ProxmoxInstanceList
    plural: proxmoxinstances
    shortNames:
    - pxinstance
    singular: proxmoxinstance
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.runtime
      name: Runtime
      type: string
    - jsonPath: .status.readyReplicas
      name: Running
      type: integer
    - jsonPath: .status.service
      name: Service
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxInstance is a service in VMs or containers of its own,
          outside any cluster.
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
            description: ProxmoxInstanceSpec describes each replica. Sizes, replicas,
              ports and what is kept can change.
            properties:
              cores:
                default: 1
                description: Cores is the number of virtual CPUs. A change restarts
                  a VM.
                format: int32
                maximum: 1024
                minimum: 1
                type: integer
              disks:
                description: Disks are for data. A replica takes over those of the
                  same names that an earlier instance of this name kept.
                items:
                  description: InstanceDisk is a data disk of each replica.
                  properties:
                    keep:
                      description: Keep lets the disk outlive its replica.
                      type: boolean
                    mountPath:
                      description: MountPath is where the guest has the disk's file
                        system.
                      maxLength: 200
                      pattern: ^(/[a-zA-Z0-9_][a-zA-Z0-9_.-]*)+$
                      type: string
                      x-kubernetes-validations:
                      - message: a disk stays at its mountPath
                        rule: self == oldSelf
                    name:
                      description: Name is how a later instance finds the disk. A
                        VM has it as /dev/disk/by-id/virtio-NAME.
                      maxLength: 20
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    sizeGiB:
                      description: SizeGiB is the least size. A larger disk is not
                        shrunk.
                      format: int32
                      maximum: 65536
                      minimum: 1
                      type: integer
                    storage:
                      description: Storage defaults to the root disk's. A disk that
                        was kept stays where it is.
                      maxLength: 100
                      pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                      type: string
                  required:
                  - mountPath
                  - name
                  - sizeGiB
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .storage
                    message: a disk stays on its storage
                    rule: has(self.storage) == has(oldSelf.storage) && (!has(self.storage)
                      || self.storage == oldSelf.storage)
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: each disk needs a mountPath of its own
                  rule: self.all(a, self.exists_one(b, a.mountPath == b.mountPath))
              image:
                description: Image is what the root disk starts as.
                properties:
                  archive:
                    description: Archive is for a container, such as local:vztmpl/debian-13.tar.zst.
                      Its storage is among the tenant's archiveStorages.
                    maxLength: 255
                    pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]:vztmpl/[a-zA-Z0-9][a-zA-Z0-9_.+~-]*\.tar(\.(gz|xz|zst|bz2))?$
                    type: string
                  name:
                    description: Name names a ProxmoxImage, for a VM.
                    maxLength: 253
                    minLength: 1
                    type: string
                  tags:
                    description: Tags must all be among the tags of exactly one image,
                      for a VM.
                    items:
                      description: Tag is a Proxmox tag.
                      maxLength: 128
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                      type: string
                    maxItems: 32
                    minItems: 1
                    type: array
                  vmid:
                    description: 'VMID names a template in the site''s template pool:
                      a VM or a container, as the runtime is.'
                    format: int32
                    maximum: 999999999
                    minimum: 100
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: 'image cannot change: delete the instance and make it again'
                  rule: self == oldSelf
                - message: set exactly one of name, tags, vmid and archive
                  rule: '[has(self.name), has(self.tags), has(self.vmid), has(self.archive)].filter(x,
                    x).size() == 1'
              memoryMiB:
                default: 1024
                description: MemoryMiB is the guest's memory. A change restarts a
                  VM.
                format: int32
                maximum: 16777216
                minimum: 64
                type: integer
              networks:
                description: Networks each give a NIC with an address. The first has
                  the default route. Empty means the tenant's first.
                items:
                  description: InstanceNetwork is a network of the grant, or a subnet
                    of a VPC in this namespace.
                  properties:
                    name:
                      description: Name names a network that the operator has granted.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    subnet:
                      description: Subnet names one of the VPC's.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    vpc:
                      description: VPC names a VirtualPrivateCloud.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set either name, or vpc and subnet
                    rule: has(self.name) != has(self.vpc) && has(self.vpc) == has(self.subnet)
                maxItems: 8
                type: array
              ports:
                description: Ports are published in the Service. They filter nothing.
                items:
                  description: InstancePort is a port that the replicas listen on.
                  properties:
                    name:
                      description: Name is that of the port's SRV record.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    port:
                      description: Port is its number.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    protocol:
                      default: TCP
                      description: Protocol is TCP or UDP.
                      enum:
                      - TCP
                      - UDP
                      type: string
                  required:
                  - name
                  - port
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              replicas:
                default: 1
                description: Replicas are guests, each on a host and with disks of
                  its own. One that is scaled away is deleted.
                format: int32
                maximum: 16
                minimum: 1
                type: integer
              rootDiskGiB:
                default: 8
                description: RootDiskGiB is the least size of the root disk. A larger
                  one is not shrunk.
                format: int32
                maximum: 65536
                minimum: 1
                type: integer
              runtime:
                description: Runtime is vm or lxc.
                enum:
                - vm
                - lxc
                type: string
                x-kubernetes-validations:
                - message: 'runtime cannot change: delete the instance and make it
                    again'
                  rule: self == oldSelf
              sshKeys:
                description: 'SSHKeys may log in: as the image''s default user in
                  a VM, and as root in a container.'
                items:
                  description: SSHKey is one public key, as in authorized_keys but
                    without options.
                  maxLength: 4096
                  pattern: ^(ssh-(ed25519|rsa)|ecdsa-sha2-nistp(256|384|521)|sk-(ssh-ed25519|ecdsa-sha2-nistp256)@openssh\.com)
                    [A-Za-z0-9+/]+={0,2}( [ -~]*)?\n?$
                  type: string
                maxItems: 16
                type: array
              storage:
                description: Storage holds the root disk. It defaults to the image's
                  if the tenant has that, or else to the tenant's first.
                maxLength: 100
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                type: string
              userData:
                description: UserData is for a VM's cloud-init. Whoever may read the
                  instance can read it.
                maxLength: 65536
                type: string
            required:
            - image
            - runtime
            type: object
            x-kubernetes-validations:
            - fieldPath: .image.archive
              message: 'an archive is for runtime lxc: give a VM an image''s name,
                its tags or a template''s vmid'
              rule: self.runtime == 'lxc' || !has(self.image.archive)
            - fieldPath: .image
              message: runtime lxc needs an archive, or the vmid of a container template
              rule: self.runtime == 'vm' || has(self.image.archive) || has(self.image.vmid)
            - fieldPath: .userData
              message: 'Proxmox gives a container no user data: use an archive or
                a template that has what it needs'
              rule: self.runtime == 'vm' || !has(self.userData)
            - fieldPath: .sshKeys
              message: 'Proxmox adds no key to a cloned container: use an archive,
                or a template that has the keys'
              rule: self.runtime == 'vm' || !has(self.image.vmid) || !has(self.sshKeys)
            - fieldPath: .networks
              message: 'networks cannot change: delete the instance and make it again'
              rule: has(self.networks) == has(oldSelf.networks) && (!has(self.networks)
                || self.networks == oldSelf.networks)
            - fieldPath: .sshKeys
              message: 'sshKeys cannot change: only a new guest reads them, so edit
                authorized_keys in the guest'
              rule: has(self.sshKeys) == has(oldSelf.sshKeys) && (!has(self.sshKeys)
                || self.sshKeys == oldSelf.sshKeys)
            - fieldPath: .userData
              message: 'userData cannot change: delete the instance and make it again'
              rule: has(self.userData) == has(oldSelf.userData) && (!has(self.userData)
                || self.userData == oldSelf.userData)
            - fieldPath: .storage
              message: 'storage cannot change: delete the instance and make it again'
              rule: has(self.storage) == has(oldSelf.storage) && (!has(self.storage)
                || self.storage == oldSelf.storage)
            - fieldPath: .disks
              message: 'disks cannot be added or removed: keep those that you need,
                delete the instance and make it again'
              rule: has(self.disks) == has(oldSelf.disks) && (!has(self.disks) ||
                size(self.disks) == size(oldSelf.disks) && oldSelf.disks.all(o, self.disks.exists(d,
                d.name == o.name)))
          status:
            description: ProxmoxInstanceStatus says where the replicas are.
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
              guests:
                description: Guests has an entry for each replica.
                items:
                  description: InstanceGuest is one replica.
                  properties:
                    addresses:
                      description: Addresses are in the order of the networks.
                      items:
                        type: string
                      type: array
                    host:
                      description: Host is the Proxmox host that it is on.
                      type: string
                    name:
                      description: Name is the replica's name within the Service.
                      type: string
                    ready:
                      description: Ready says that the guest runs. Nothing in it is
                        checked.
                      type: boolean
                    vmid:
                      description: VMID is its id in Proxmox.
                      format: int32
                      type: integer
                  required:
                  - name
                  - ready
                  type: object
                type: array
              readyReplicas:
                description: ReadyReplicas counts those that run.
                format: int32
                type: integer
              service:
                description: Service names the headless Service, in this namespace,
                  that resolves to the replicas that run.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: an instance's name has at most 40 lower-case letters, digits and
            dashes, because host names are made of it
          rule: self.metadata.name.matches('^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
