---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
  name: proxmoxtenants.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ProxmoxTenant
    listKind: ProxmoxTenantList
    plural: proxmoxtenants
    shortNames:
    - pxtenant
    singular: proxmoxtenant
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.site
      name: Site
      type: string
    - jsonPath: .spec.pool
      name: Pool
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxTenant grants part of a site to the namespace of the same
          name.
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
            description: ProxmoxTenantSpec is what one namespace may use on one site.
            properties:
              archiveStorages:
                description: ArchiveStorages hold container archives (content type
                  vztmpl), any of which the tenant's instances may boot.
                items:
                  description: StorageID names a Proxmox storage.
                  maxLength: 100
                  pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: set
              backUpVolumes:
                description: |-
                  BackUpVolumes puts the tenant's volumes into Proxmox's backups of its pool: an attached one into its worker's, and
                  any other into its holder's.
                type: boolean
              defaultImage:
                description: DefaultImage names the ProxmoxImage of machines that
                  choose none. It defaults to the first of images, or to the only
                  one.
                maxLength: 253
                type: string
              devices:
                description: Devices are the PCI resource mappings that the tenant's
                  guests may use.
                items:
                  description: MappingID names a Proxmox PCI resource mapping.
                  maxLength: 128
                  pattern: ^[a-zA-Z][a-zA-Z0-9_-]+$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              existing:
                description: |-
                  Existing says that the pool, a token and a seed storage are already there.
                  Moorage then checks them and the token's rights, and never makes, changes or removes any of these.
                properties:
                  seedStorage:
                    description: SeedStorage takes the uploads of bootstrap data.
                      It is this tenant's alone, and its only content type is import.
                    maxLength: 100
                    pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                    type: string
                  tokenSecret:
                    description: TokenSecret names the Secret in moorage-system with
                      the token that every change for this tenant is made with.
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: 'Moorage writes and deletes the Secrets named tenant-*:
                        choose another name'
                      rule: '!self.startsWith(''tenant-'')'
                required:
                - seedStorage
                - tokenSecret
                type: object
              highAvailability:
                description: HighAvailability lets the tenant's machines ask for Proxmox
                  HA.
                type: boolean
              hosts:
                description: Hosts may run the tenant's guests. Empty means all.
                items:
                  description: HostName names a Proxmox node.
                  maxLength: 63
                  pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                  type: string
                maxItems: 128
                type: array
                x-kubernetes-list-type: set
              images:
                description: |-
                  Images names the ProxmoxImages that the tenant may boot.
                  Empty means all of the site's, and any other template in the site's template pool.
                items:
                  maxLength: 253
                  type: string
                maxItems: 64
                type: array
              networks:
                description: Networks are where the tenant's guests may have a NIC,
                  besides what zones give it. The first is the default.
                items:
                  description: |-
                    TenantNetwork is a bridge and VLAN with the addresses that the tenant may use there.
                    Moorage keeps an AddressPool of the same name in the tenant's namespace.
                  properties:
                    addressFilter:
                      description: AddressFilter has Proxmox's firewall keep each
                        guest to the addresses it was given, for a VLAN that tenants
                        share.
                      type: boolean
                    addresses:
                      description: Addresses may be given to guests. The gateway and
                        the subnet's network and broadcast addresses never are.
                      items:
                        description: AddressRange is one address, a range first-last,
                          or a CIDR.
                        maxLength: 91
                        type: string
                        x-kubernetes-validations:
                        - message: must be an address, a range such as 192.0.2.10-192.0.2.50,
                            or a CIDR
                          rule: isCIDR(self) || self.split('-', 2).all(a, isIP(a))
                      maxItems: 64
                      minItems: 1
                      type: array
                    bridge:
                      description: BridgeName names a Linux bridge on the hosts.
                      maxLength: 15
                      pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*$
                      type: string
                    dhcp:
                      description: DHCP lets a NIC ask this network's DHCP server
                        for an address. Such a network needs no addresses of its own.
                      type: boolean
                    dnsServers:
                      description: DNSServers serve guests whose first NIC is here,
                        unless they name their own.
                      items:
                        description: IP is an IPv4 or IPv6 address.
                        maxLength: 45
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IP address, such as 192.0.2.1
                          rule: isIP(self)
                      maxItems: 8
                      type: array
                    gateway:
                      description: Gateway is the default route. Without one, guests
                        reach only the subnet.
                      maxLength: 45
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address, such as 192.0.2.1
                        rule: isIP(self)
                    ipv6:
                      description: IPv6 gives a network whose addresses are IPv4 a
                        second family. Its AddressPool is NAME-ipv6.
                      properties:
                        addresses:
                          description: Addresses may be given to guests. The gateway
                            and the subnet's network and broadcast addresses never
                            are.
                          items:
                            description: AddressRange is one address, a range first-last,
                              or a CIDR.
                            maxLength: 91
                            type: string
                            x-kubernetes-validations:
                            - message: must be an address, a range such as 192.0.2.10-192.0.2.50,
                                or a CIDR
                              rule: isCIDR(self) || self.split('-', 2).all(a, isIP(a))
                          maxItems: 64
                          minItems: 1
                          type: array
                        gateway:
                          description: Gateway is the default route. Without one,
                            guests reach only the subnet.
                          maxLength: 45
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IP address, such as 192.0.2.1
                            rule: isIP(self)
                        prefix:
                          description: Prefix is the length of the subnet's prefix.
                          format: int32
                          maximum: 128
                          minimum: 1
                          type: integer
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .prefix
                        message: addresses and prefix are required together
                        rule: has(self.addresses) == has(self.prefix)
                    loadBalancerAddresses:
                      description: |-
                        LoadBalancerAddresses are for Services of type LoadBalancer. They lie in the same subnet, apart from the guests'.
                        Their AddressPool is NAME-lb.
                      items:
                        description: AddressRange is one address, a range first-last,
                          or a CIDR.
                        maxLength: 91
                        type: string
                        x-kubernetes-validations:
                        - message: must be an address, a range such as 192.0.2.10-192.0.2.50,
                            or a CIDR
                          rule: isCIDR(self) || self.split('-', 2).all(a, isIP(a))
                      maxItems: 64
                      type: array
                    mtu:
                      format: int32
                      maximum: 65520
                      minimum: 576
                      type: integer
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    prefix:
                      description: Prefix is the length of the subnet's prefix.
                      format: int32
                      maximum: 128
                      minimum: 1
                      type: integer
                    vlan:
                      description: VLAN tags the NIC. It is required on a VLAN-aware
                        bridge, where an untagged NIC sees every VLAN.
                      format: int32
                      maximum: 4094
                      minimum: 0
                      type: integer
                  required:
                  - bridge
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .addressFilter
                    message: 'cannot know what a DHCP server gives out: turn one of
                      addressFilter and dhcp off'
                    rule: '!(has(self.addressFilter) && self.addressFilter && has(self.dhcp)
                      && self.dhcp)'
                  - fieldPath: .addresses
                    message: addresses are required, unless the network has only dhcp
                    rule: has(self.addresses) || (has(self.dhcp) && self.dhcp && !has(self.ipv6)
                      && !has(self.loadBalancerAddresses))
                  - fieldPath: .ipv6.addresses
                    message: addresses are required
                    rule: '!has(self.ipv6) || has(self.ipv6.addresses)'
                  - fieldPath: .prefix
                    message: addresses and prefix are required together
                    rule: has(self.addresses) == has(self.prefix)
                maxItems: 32
                type: array
                x-kubernetes-validations:
                - message: each network needs a name of its own
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              pool:
                description: Pool is the Proxmox pool of the tenant's guests. Unless
                  existing is set, Moorage makes it, and it defaults to moorage-NAME.
                maxLength: 100
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*$
                type: string
              quota:
                description: TenantQuota limits what a tenant holds at once. A limit
                  that is left out does not apply.
                properties:
                  cores:
                    description: Cores sums the guests' virtual CPUs.
                    format: int32
                    minimum: 0
                    type: integer
                  disk:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Disk sums the guests' own disks. Volumes count against
                      volumeQuotas.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  guests:
                    description: Guests counts machines and gateways.
                    format: int32
                    minimum: 0
                    type: integer
                  loadBalancers:
                    description: LoadBalancers counts the addresses of Services of
                      type LoadBalancer.
                    format: int32
                    minimum: 0
                    type: integer
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Memory sums the guests' memory.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  subnets:
                    description: Subnets counts the VLANs that the tenant's VPCs take.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              site:
                description: Site names the ProxmoxSite.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'site cannot change: make another tenant'
                  rule: self == oldSelf
              storages:
                description: Storages may hold the tenant's disks. The first is the
                  default.
                items:
                  description: StorageID names a Proxmox storage.
                  maxLength: 100
                  pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                  type: string
                maxItems: 32
                minItems: 1
                type: array
              vmids:
                description: VMIDs are the ids that the tenant's guests take.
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
              volumeQuotas:
                description: VolumeQuotas limit the summed sizes of the tenant's volumes
                  and snapshots, retained ones included. All of them apply.
                items:
                  description: VolumeQuota is a limit on one storage, or on all together.
                  properties:
                    size:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    storage:
                      description: Storage is left out for a limit on all storages
                        together.
                      maxLength: 100
                      pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                      type: string
                  required:
                  - size
                  type: object
                maxItems: 33
                type: array
            required:
            - site
            - storages
            - vmids
            type: object
            x-kubernetes-validations:
            - fieldPath: .pool
              message: 'pool cannot change or be removed: the tenant''s guests are
                in it'
              rule: '!has(oldSelf.pool) || (has(self.pool) && self.pool == oldSelf.pool)'
            - fieldPath: .pool
              message: name the existing pool
              rule: '!has(self.existing) || has(self.pool)'
            - fieldPath: .existing
              message: 'existing cannot be added or removed: make another tenant'
              rule: has(self.existing) == has(oldSelf.existing)
          status:
            description: ProxmoxTenantStatus is what Moorage made for the tenant.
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
              lastVMID:
                description: LastVMID is the id last given out. Ids advance from it,
                  so that a freed one is reused last.
                format: int32
                type: integer
              tokenID:
                description: TokenID names the token that every change for this tenant
                  is made with.
                type: string
              vmids:
                description: VMIDs is the range that was last accepted. Another tenant
                  that reaches into it is refused.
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
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'a tenant''s name is its namespace: at most 63 lower-case letters,
            digits and dashes'
          rule: self.metadata.name.matches('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$')
        - message: 'a system namespace cannot be a tenant: choose another name'
          rule: self.metadata.name != 'moorage-system' && !self.metadata.name.startsWith('kube-')
    served: true
    storage: true
    subresources:
      status: {}
