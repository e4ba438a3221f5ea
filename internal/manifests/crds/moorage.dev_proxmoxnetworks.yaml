---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
  name: proxmoxnetworks.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ProxmoxNetwork
    listKind: ProxmoxNetworkList
    plural: proxmoxnetworks
    shortNames:
    - pxnet
    singular: proxmoxnetwork
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.zone
      name: Zone
      type: string
    - jsonPath: .status.vlan
      name: VLAN
      type: integer
    - jsonPath: .spec.gateway
      name: Gateway
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxNetwork is one VLAN of a zone. A NIC names it as its network,
          and its AddressPool has the same name.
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
            description: ProxmoxNetworkSpec is one subnet of a VPC, or one named network
              of a zone.
            properties:
              addresses:
                description: Addresses may be given to guests. The gateway and the
                  subnet's network and broadcast addresses never are.
                items:
                  description: AddressRange is one address, a range first-last, or
                    a CIDR.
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
                description: DNSServers default to those of the first network in the
                  tenant's grant.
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
                description: Gateway is the default route. Without one, guests reach
                  only the subnet.
                maxLength: 45
                type: string
                x-kubernetes-validations:
                - message: must be an IP address, such as 192.0.2.1
                  rule: isIP(self)
              loadBalancerAddresses:
                description: LoadBalancerAddresses are for Services of type LoadBalancer.
                  They lie in the same subnet, apart from the guests'.
                items:
                  description: AddressRange is one address, a range first-last, or
                    a CIDR.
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
              prefix:
                description: Prefix is the length of the subnet's prefix.
                format: int32
                maximum: 128
                minimum: 1
                type: integer
              subnet:
                description: Subnet is the name that the VPC gives it.
                maxLength: 63
                type: string
              vlan:
                description: VLAN is saved before it is used. Moorage allocates it,
                  and it counts only once status repeats it.
                format: int32
                maximum: 4094
                minimum: 1
                type: integer
              vpc:
                description: VPC names the VirtualPrivateCloud. A named network has
                  none.
                maxLength: 63
                type: string
              zone:
                description: Zone names the ProxmoxNetworkZone.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: zone cannot change
                  rule: self == oldSelf
            required:
            - zone
            type: object
            x-kubernetes-validations:
            - message: vpc and subnet go together
              rule: has(self.vpc) == has(self.subnet)
            - message: vpc and subnet cannot change
              rule: has(self.vpc) == has(oldSelf.vpc) && (!has(self.vpc) || !has(self.subnet)
                || (self.vpc == oldSelf.vpc && self.subnet == oldSelf.subnet))
            - fieldPath: .addresses
              message: addresses are required
              rule: has(self.addresses)
            - fieldPath: .prefix
              message: addresses and prefix are required together
              rule: has(self.addresses) == has(self.prefix)
          status:
            description: ProxmoxNetworkStatus says whether guests can use the network.
            properties:
              bridge:
                description: Bridge is the zone's.
                type: string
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
              mtu:
                description: MTU is the network's, or else the zone's.
                format: int32
                type: integer
              vlan:
                description: VLAN is set while the zone confirms that this network
                  alone has it.
                format: int32
                maximum: 4094
                minimum: 1
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a network's name has at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
