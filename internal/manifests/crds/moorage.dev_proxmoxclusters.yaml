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
  name: proxmoxclusters.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    - cluster-api
    kind: ProxmoxCluster
    listKind: ProxmoxClusterList
    plural: proxmoxclusters
    shortNames:
    - pxcluster
    singular: proxmoxcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxCluster is Cluster API's infrastructure cluster.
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
            description: ProxmoxClusterSpec holds what a cluster's machines have in
              common. The site comes from the namespace's ProxmoxTenant.
            properties:
              controlPlaneEndpoint:
                description: ControlPlaneEndpoint may stay empty when the control-plane
                  provider publishes its own.
                minProperties: 1
                properties:
                  host:
                    description: host is the hostname on which the API server is serving.
                    maxLength: 512
                    minLength: 1
                    type: string
                  port:
                    description: port is the port on which the API server is serving.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                type: object
              controlPlaneEndpointFrom:
                description: |-
                  ControlPlaneEndpointFrom reserves the endpoint's host in a pool. Moorage saves the address in controlPlaneEndpoint,
                  whose port defaults to 6443, and frees it after the cluster's last machine.
                properties:
                  addressPoolRef:
                    description: |-
                      AddressPoolRef names the pool, of any IPAM provider. It defaults to the network's own.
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
                  network:
                    description: Network names one of the tenant's networks. It defaults
                      to the first.
                    maxLength: 63
                    type: string
                type: object
              defaultStorageClass:
                description: DefaultStorageClass names the one of them for claims
                  that name none. It defaults to the first.
                maxLength: 253
                type: string
              disableVolumes:
                description: DisableVolumes removes the classes and refuses new volumes.
                  Those that exist go on working.
                type: boolean
              dnsServers:
                description: DNSServers serve machines that name none. They default
                  to those of the machine's first network.
                items:
                  description: IP is an IPv4 or IPv6 address.
                  maxLength: 45
                  type: string
                  x-kubernetes-validations:
                  - message: must be an IP address, such as 192.0.2.1
                    rule: isIP(self)
                maxItems: 8
                type: array
              failureDomains:
                description: FailureDomains says what Cluster API spreads a cluster's
                  machines over.
                properties:
                  groups:
                    description: Groups are named sets of hosts, such as racks. A
                      host is in at most one.
                    items:
                      description: HostGroup is one failure domain.
                      properties:
                        hosts:
                          items:
                            description: HostName names a Proxmox node.
                            maxLength: 63
                            pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                            type: string
                          maxItems: 128
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        name:
                          description: Name is also the zone label of the Nodes there.
                          maxLength: 63
                          pattern: ^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                          type: string
                        workersOnly:
                          description: WorkersOnly keeps control planes out of the
                            domain.
                          type: boolean
                      required:
                      - hosts
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  perHost:
                    description: PerHost makes each of the cluster's hosts a domain
                      of the same name.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: set perHost or groups, not both
                  rule: '!(has(self.perHost) && self.perHost && has(self.groups))'
              hosts:
                description: Hosts narrows the tenant's hosts for this cluster.
                items:
                  description: HostName names a Proxmox node.
                  maxLength: 63
                  pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                  type: string
                maxItems: 128
                type: array
              storageClasses:
                description: StorageClasses are kept in the cluster. They default
                  to one for each of the tenant's storages, named after it.
                items:
                  description: StorageClass offers one of the tenant's storages inside
                    a cluster.
                  properties:
                    fsType:
                      description: FSType defaults to ext4.
                      enum:
                      - ext4
                      - xfs
                      type: string
                    mountOptions:
                      items:
                        maxLength: 256
                        type: string
                      maxItems: 32
                      type: array
                    name:
                      maxLength: 253
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                      type: string
                    parameters:
                      additionalProperties:
                        type: string
                      description: Parameters set the disk's options.
                      maxProperties: 7
                      type: object
                      x-kubernetes-validations:
                      - message: the parameters are cache, discard, ssd, readIOPS,
                          writeIOPS, readMBps and writeMBps
                        rule: self.all(k, k in ['cache', 'discard', 'ssd', 'readIOPS',
                          'writeIOPS', 'readMBps', 'writeMBps'])
                    reclaimPolicy:
                      description: ReclaimPolicy defaults to Delete.
                      enum:
                      - Delete
                      - Retain
                      type: string
                    storage:
                      description: StorageID names a Proxmox storage.
                      maxLength: 100
                      pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                      type: string
                    volumeBindingMode:
                      description: VolumeBindingMode defaults to WaitForFirstConsumer,
                        which makes the disk on its first pod's host.
                      enum:
                      - WaitForFirstConsumer
                      - Immediate
                      type: string
                  required:
                  - name
                  - storage
                  type: object
                maxItems: 32
                type: array
            type: object
          status:
            description: ProxmoxClusterStatus follows Cluster API's contract.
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
              failureDomains:
                description: FailureDomains stay listed while their hosts are down,
                  but then take no new control-plane machine.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: Initialization is Cluster API's signal that an infrastructure
                  object has been provisioned once.
                properties:
                  provisioned:
                    type: boolean
                type: object
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.controlPlaneEndpoint
          message: 'an endpoint''s host that is reserved in a pool cannot change or
            be removed: it is in the cluster''s certificates'
          rule: '!has(oldSelf.spec.controlPlaneEndpointFrom) || !oldSelf.spec.?controlPlaneEndpoint.host.hasValue()
            || self.spec.?controlPlaneEndpoint.host == oldSelf.spec.?controlPlaneEndpoint.host'
    served: true
    storage: true
    subresources:
      status: {}
