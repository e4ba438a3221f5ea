---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
  name: proxmoxnetworkzones.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ProxmoxNetworkZone
    listKind: ProxmoxNetworkZoneList
    plural: proxmoxnetworkzones
    shortNames:
    - pxzone
    singular: proxmoxnetworkzone
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.bridge
      name: Bridge
      type: string
    - jsonPath: .status.allocatedVLANs
      name: Allocated
      type: integer
    - jsonPath: .status.freeVLANs
      name: Free
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxNetworkZone is where private subnets get their VLANs.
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
            description: ProxmoxNetworkZoneSpec is a VLAN-aware bridge, and the VLANs
              on it that tenants get.
            properties:
              bridge:
                description: Bridge must be VLAN-aware. A bridge has one zone.
                maxLength: 15
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*$
                type: string
                x-kubernetes-validations:
                - message: 'bridge cannot change: make another zone'
                  rule: self == oldSelf
              egress:
                description: Egress lets VPCs with subnets here have gateways.
                properties:
                  cores:
                    description: Cores defaults to 1.
                    format: int32
                    maximum: 64
                    minimum: 1
                    type: integer
                  image:
                    description: Image names the ProxmoxImage of a stock Debian cloud
                      image.
                    maxLength: 253
                    minLength: 1
                    type: string
                  managementEndpoint:
                    description: |-
                      ManagementEndpoint is the host:port that leads gateways to Moorage's port 16998, such as a Service's. Moorage then
                      listens on all its addresses. It defaults to that port on the site's controlPlaneAddress.
                    maxLength: 259
                    pattern: ^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?:[1-9][0-9]{0,4}$
                    type: string
                  memoryMiB:
                    description: MemoryMiB defaults to 768.
                    format: int32
                    maximum: 65536
                    minimum: 512
                    type: integer
                  network:
                    description: Network names the network in each tenant's grant
                      that its gateways lead to. It defaults to the tenant's first.
                    maxLength: 63
                    type: string
                required:
                - image
                type: object
              mtu:
                description: MTU is that of NICs here. It defaults to Proxmox's.
                format: int32
                maximum: 65520
                minimum: 576
                type: integer
              namespaceSelector:
                description: NamespaceSelector says whose VPCs may take VLANs here.
                  Without it, every tenant of the site's may.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              networks:
                description: Networks are routed by the operator. Each joins the grant
                  of one tenant.
                items:
                  description: NamedNetwork is a VLAN that the operator routes, for
                    one tenant.
                  properties:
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
                    dnsServers:
                      description: DNSServers default to those of the first network
                        in the tenant's grant.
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
                    loadBalancerAddresses:
                      description: LoadBalancerAddresses are for Services of type
                        LoadBalancer. They lie in the same subnet, apart from the
                        guests'.
                      items:
                        description: AddressRange is one address, a range first-last,
                          or a CIDR.
                        maxLength: 91
                        type: string
                        x-kubernetes-validations:
                        - message: must be an address, a range such as 192.0.2.10-192.0.2.50,
                            or a CIDR
                          rule: isCIDR(self) || self.split('-', 2).all(a, isIP(a))
                      maxItems: 16
                      type: array
                    mtu:
                      description: MTU defaults to the zone's.
                      format: int32
                      maximum: 65520
                      minimum: 576
                      type: integer
                    name:
                      description: Name is what the tenant writes in proxmox.network.name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    namespace:
                      description: Label is a DNS label, such as a namespace's name.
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
                      description: VLAN is an 802.1Q tag.
                      format: int32
                      maximum: 4094
                      minimum: 1
                      type: integer
                      x-kubernetes-validations:
                      - message: 'vlan cannot change: add a network of another name,
                          and remove this one'
                        rule: self == oldSelf
                  required:
                  - name
                  - namespace
                  - vlan
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .addresses
                    message: addresses are required
                    rule: has(self.addresses)
                  - fieldPath: .prefix
                    message: addresses and prefix are required together
                    rule: has(self.addresses) == has(self.prefix)
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: each network needs a VLAN of its own
                  rule: self.all(a, self.exists_one(b, a.vlan == b.vlan))
              providerNetwork:
                description: ProviderNetwork names the Kube-OVN ProviderNetwork that
                  reaches this bridge's VLANs. With it, pods can join the subnets.
                maxLength: 12
                type: string
              reservedVLANs:
                description: ReservedVLANs are never given out.
                items:
                  description: VLAN is an 802.1Q tag.
                  format: int32
                  maximum: 4094
                  minimum: 1
                  type: integer
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              site:
                description: Site names the ProxmoxSite.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'site cannot change: make another zone'
                  rule: self == oldSelf
              staticAssignments:
                description: StaticAssignments pin VLANs, inside the ranges or not,
                  to subnets. A subnet that has a VLAN keeps it.
                items:
                  description: StaticAssignment keeps a VLAN for one subnet of a VPC.
                  properties:
                    namespace:
                      description: Label is a DNS label, such as a namespace's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    subnet:
                      description: Label is a DNS label, such as a namespace's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    vlan:
                      description: VLAN is an 802.1Q tag.
                      format: int32
                      maximum: 4094
                      minimum: 1
                      type: integer
                    vpc:
                      description: Label is a DNS label, such as a namespace's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                  required:
                  - namespace
                  - subnet
                  - vlan
                  - vpc
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                - vpc
                - subnet
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: a VLAN can be pinned once
                  rule: self.all(a, self.exists_one(b, a.vlan == b.vlan))
              vlanRanges:
                description: VLANRanges are given to the subnets of VPCs, lowest first.
                  Nothing else may use them on the switches.
                items:
                  description: VLANRange is one VLAN, such as "120", or a range, such
                    as "101-199".
                  maxLength: 9
                  type: string
                  x-kubernetes-validations:
                  - message: must be a VLAN from 2 to 4094, or a rising range of them
                      such as 101-199
                    rule: self.matches('^[0-9]{1,4}(-[0-9]{1,4})?$') && [self.split('-')].all(r,
                      int(r[0]) >= 2 && int(r[0]) <= int(r[r.size()-1]) && int(r[r.size()-1])
                      <= 4094)
                maxItems: 64
                type: array
            required:
            - bridge
            - site
            type: object
            x-kubernetes-validations:
            - fieldPath: .networks
              message: a named network's VLAN must not be reserved or pinned as well
              rule: '!has(self.networks) || self.networks.all(n, !(has(self.reservedVLANs)
                && n.vlan in self.reservedVLANs) && !(has(self.staticAssignments)
                && self.staticAssignments.exists(a, a.vlan == n.vlan)))'
            - fieldPath: .staticAssignments
              message: a pinned VLAN must not be reserved as well
              rule: '!has(self.staticAssignments) || !has(self.reservedVLANs) || self.staticAssignments.all(a,
                !(a.vlan in self.reservedVLANs))'
          status:
            description: ProxmoxNetworkZoneStatus counts the VLANs in the zone's ranges.
            properties:
              allocatedVLANs:
                description: AllocatedVLANs counts those that subnets have.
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
              freeVLANs:
                description: FreeVLANs counts those that any subnet could get.
                format: int32
                type: integer
              totalVLANs:
                description: TotalVLANs is the sum of those allocated and those free.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a zone's name has at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
