---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
  name: addresspools.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: AddressPool
    listKind: AddressPoolList
    plural: addresspools
    singular: addresspool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.used
      name: Used
      type: integer
    - jsonPath: .status.free
      name: Free
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AddressPool fulfils Cluster API's IPAddressClaims.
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
            description: AddressPoolSpec is a set of addresses on one network segment.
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
              gateway:
                description: Gateway is the default route. Without one, guests reach
                  only the subnet.
                maxLength: 45
                type: string
                x-kubernetes-validations:
                - message: must be an IP address, such as 192.0.2.1
                  rule: isIP(self)
              parent:
                description: |-
                  Parent names a pool in this namespace that this one is carved from. This pool must lie inside its parent and have
                  its segment, prefix and gateway. The parent stops giving out the carved addresses.
                maxLength: 253
                type: string
              prefix:
                description: Prefix is the length of the subnet's prefix.
                format: int32
                maximum: 128
                minimum: 1
                type: integer
              segment:
                description: |-
                  Segment names the broadcast domain, such as lab/vmbr1/100. Pools on one segment, in any namespace, never give out
                  the same address, and the younger of two that overlap is refused. Without a segment, a pool stands alone.
                maxLength: 253
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .addresses
              message: addresses are required
              rule: has(self.addresses)
            - fieldPath: .prefix
              message: addresses and prefix are required together
              rule: has(self.addresses) == has(self.prefix)
          status:
            description: AddressPoolStatus counts the pool's addresses. Counts stop
              at the largest int64.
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
              free:
                format: int64
                type: integer
              total:
                format: int64
                type: integer
              used:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
