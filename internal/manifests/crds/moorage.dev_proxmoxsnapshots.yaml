---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move: ""
  name: proxmoxsnapshots.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ProxmoxSnapshot
    listKind: ProxmoxSnapshotList
    plural: proxmoxsnapshots
    shortNames:
    - pxsnapshot
    singular: proxmoxsnapshot
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .spec.source.name
      name: Source
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxSnapshot is the ledger's entry for a full copy of a volume
          at one instant. Its name is the snapshot's handle.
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
            description: 'LedgerSpec is what a volume and a snapshot have in common:
              one disk, owned by a holder VM.'
            properties:
              claim:
                description: Claim is the namespace/name of the PersistentVolumeClaim
                  or VolumeSnapshot, for people to read.
                maxLength: 317
                type: string
              cluster:
                description: Cluster names the Cluster API cluster that may use the
                  disk. It is empty for a retained disk that none has.
                maxLength: 253
                type: string
              formerHolders:
                description: FormerHolders had the disk before a fence. Moorage destroys
                  them once the fenced host is back.
                items:
                  description: FormerHolder keeps its VMID, and with it the disk's
                    old name, from being used again while a worker has that name.
                  properties:
                    host:
                      description: HostName names a Proxmox node.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                      type: string
                    vmid:
                      format: int32
                      minimum: 100
                      type: integer
                    workerVMID:
                      format: int32
                      minimum: 100
                      type: integer
                  required:
                  - host
                  - vmid
                  - workerVMID
                  type: object
                maxItems: 128
                type: array
              holder:
                description: Holder is saved before the VM is made. Moorage allocates
                  it.
                properties:
                  disk:
                    description: Disk is Proxmox's volume id, set once the disk is
                      complete.
                    maxLength: 256
                    type: string
                  host:
                    description: HostName names a Proxmox node.
                    maxLength: 63
                    pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                    type: string
                  madeAt:
                    description: MadeAt is when the disk was made or, for a copy,
                      taken.
                    format: date-time
                    type: string
                  successor:
                    description: Successor is saved before the disk is taken from
                      a worker on a fenced host.
                    properties:
                      carrierVMID:
                        description: CarrierVMID is the VM that hands the disk over,
                          since the holder may be on the fenced host too.
                        format: int32
                        minimum: 100
                        type: integer
                      host:
                        description: HostName names a Proxmox node.
                        maxLength: 63
                        pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                        type: string
                      vmid:
                        format: int32
                        minimum: 100
                        type: integer
                    required:
                    - carrierVMID
                    - host
                    - vmid
                    type: object
                  vmid:
                    format: int32
                    minimum: 100
                    type: integer
                  working:
                    description: Working is saved before the disk is copied, moved
                      or grown, and cleared once the holder is at rest again.
                    type: boolean
                required:
                - host
                - vmid
                type: object
              hosts:
                description: Hosts are where an empty disk may be made, the best first.
                  Empty means any of the tenant's.
                items:
                  description: HostName names a Proxmox node.
                  maxLength: 63
                  pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                  type: string
                maxItems: 256
                type: array
              id:
                description: ID is part of the holder's stamp. Moorage allocates it.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              reservedBytes:
                description: ReservedBytes counts against the tenant's quotas. Moorage
                  saves it before the disk is made or grown.
                format: int64
                minimum: 0
                type: integer
              retain:
                description: Retain keeps the disk when its cluster is deleted, and
                  holds back the deletion of this object.
                type: boolean
              sizeBytes:
                description: SizeBytes is the least size. A larger disk is not shrunk.
                format: int64
                maximum: 70368744177664
                minimum: 1
                type: integer
              source:
                description: Source is what the disk starts as a copy of. Without
                  one it starts empty.
                properties:
                  kind:
                    enum:
                    - ProxmoxVolume
                    - ProxmoxSnapshot
                    type: string
                  name:
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - kind
                - name
                type: object
              storage:
                description: StorageID names a Proxmox storage.
                maxLength: 100
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                type: string
                x-kubernetes-validations:
                - message: 'storage cannot change: clone the volume instead'
                  rule: self == oldSelf
            required:
            - sizeBytes
            - storage
            type: object
            x-kubernetes-validations:
            - fieldPath: .id
              message: 'id cannot change or be removed: it is in the holder''s stamp'
              rule: '!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)'
            - fieldPath: .holder
              message: the holder cannot change or be removed once it has the disk
              rule: '!has(oldSelf.holder) || !has(oldSelf.holder.disk) || (has(self.holder)
                && has(self.holder.disk) && (self.holder.vmid == oldSelf.holder.vmid
                || has(oldSelf.holder.successor) && self.holder.vmid == oldSelf.holder.successor.vmid))'
            - fieldPath: .source
              message: source cannot change
              rule: has(self.source) == has(oldSelf.source) && (!has(self.source)
                || self.source == oldSelf.source)
          status:
            description: LedgerStatus is what Moorage last saw of a disk.
            properties:
              backupVMID:
                description: BackupVMID is the VM whose Proxmox backups include the
                  disk, if any do.
                format: int32
                type: integer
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
              record:
                description: Record is the line in the holder's notes from which this
                  object can be rebuilt.
                type: string
              sizeBytes:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a snapshot's name has at most 63 characters, because it is the
            holder's name
          rule: self.metadata.name.size() <= 63
        - message: a snapshot needs a ProxmoxVolume as its source
          rule: has(self.spec.source) && self.spec.source.kind == 'ProxmoxVolume'
    served: true
    storage: true
    subresources:
      status: {}
