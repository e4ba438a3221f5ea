---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: virtualprivateclouds.apps.cozystack.io
spec:
  group: apps.cozystack.io
  names:
    categories:
    - moorage
    kind: VirtualPrivateCloud
    listKind: VirtualPrivateCloudList
    plural: virtualprivateclouds
    singular: virtualprivatecloud
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: VirtualPrivateCloud is a tenant's private network.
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
            default: {}
            description: VirtualPrivateCloudSpec is a tenant's private subnets, and
              their way out.
            properties:
              egress:
                description: Egress gives the VLAN-backed subnets a router with a
                  way out.
                properties:
                  enabled:
                    type: boolean
                  internalCidr:
                    description: InternalCIDR is not honoured.
                    maxLength: 49
                    type: string
                  replicas:
                    description: Replicas is how many gateway guests run. It defaults
                      to 1.
                    format: int32
                    maximum: 8
                    minimum: 1
                    type: integer
                type: object
              peers:
                description: Peers are not honoured.
                items:
                  description: Peer is another VPC.
                  properties:
                    tenantNamespace:
                      description: Name names another object.
                      maxLength: 253
                      type: string
                    vpcName:
                      description: Name names another object.
                      maxLength: 253
                      type: string
                  required:
                  - tenantNamespace
                  - vpcName
                  type: object
                maxItems: 64
                type: array
              routes:
                description: Routes are followed by the gateways, and by Kube-OVN's
                  router where that is installed.
                items:
                  description: Route sends a block of addresses to a guest or pod
                    in the VPC.
                  properties:
                    cidr:
                      description: CIDR is a block of addresses.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a CIDR, such as 10.0.0.0/24
                        rule: isCIDR(self)
                    nextHopIP:
                      description: IP is an IPv4 or IPv6 address.
                      maxLength: 45
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address, such as 192.0.2.1
                        rule: isIP(self)
                  required:
                  - cidr
                  - nextHopIP
                  type: object
                maxItems: 64
                type: array
              subnets:
                items:
                  description: Subnet is a VLAN on Proxmox if it has the key proxmox,
                    and otherwise an overlay of Kube-OVN.
                  properties:
                    allowSubnets:
                      description: AllowSubnets may reach an overlay subnet.
                      items:
                        description: CIDR is a block of addresses.
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be a CIDR, such as 10.0.0.0/24
                          rule: isCIDR(self)
                      maxItems: 64
                      type: array
                    cidr:
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a CIDR, such as 10.0.0.0/24
                        rule: self == "" || isCIDR(self)
                    name:
                      description: Label is a DNS label, such as a namespace's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    proxmox:
                      description: Proxmox makes the subnet a VLAN, even when it is
                        empty.
                      properties:
                        vmRange:
                          description: VMRange holds the guests' addresses, as first-last.
                            It defaults to the middle half of the subnet.
                          maxLength: 31
                          type: string
                          x-kubernetes-validations:
                          - message: must be a range of IPv4 addresses, such as 10.0.0.10-10.0.0.99
                            rule: self == "" || (self.matches("^[0-9.]+-[0-9.]+$")
                              && self.split("-", 2).all(a, isIP(a)))
                        zone:
                          description: Zone names a ProxmoxNetworkZone. It defaults
                            to the only one that the namespace may use.
                          maxLength: 63
                          type: string
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .proxmox
                    message: 'cannot be dropped, since guests would lose their VLAN:
                      remove the whole subnet'
                    rule: '!has(oldSelf.proxmox) || has(self.proxmox)'
                  - fieldPath: .cidr
                    message: 'cannot change: add another subnet, and remove this one'
                    rule: '!has(oldSelf.proxmox) || !has(self.cidr) || self.cidr ==
                      oldSelf.cidr'
                  - fieldPath: .cidr
                    message: is required beside proxmox, such as 10.0.0.0/24
                    rule: '!has(self.proxmox) || self.?cidr.orValue("") != ""'
                  - fieldPath: .cidr
                    message: must be IPv4 with a prefix from /8 to /28 beside proxmox
                    rule: '!has(self.proxmox) || !has(self.cidr) || !isCIDR(self.cidr)
                      || (cidr(self.cidr).ip().family() == 4 && cidr(self.cidr).prefixLength()
                      >= 8 && cidr(self.cidr).prefixLength() <= 28)'
                  - fieldPath: .cidr
                    message: 'has host bits set: write the subnet''s first address,
                      such as 10.0.0.0/24'
                    rule: '!has(self.proxmox) || !has(self.cidr) || !isCIDR(self.cidr)
                      || cidr(self.cidr) == cidr(self.cidr).masked()'
                  - fieldPath: .cidr
                    message: must not be a loopback, link-local or multicast block
                    rule: '!has(self.proxmox) || !has(self.cidr) || !isCIDR(self.cidr)
                      || cidr(self.cidr).ip().isGlobalUnicast()'
                  - fieldPath: .allowSubnets
                    message: 'works only on overlay subnets, and the proxmox key makes
                      this one VLAN-backed: remove one of the two'
                    rule: '!has(self.proxmox) || !has(self.allowSubnets) || self.allowSubnets.size()
                      == 0'
                  - fieldPath: .proxmox.vmRange
                    message: must rise, and lie strictly between the gateway (the
                      subnet's first address) and the broadcast address
                    rule: '!has(self.proxmox) || !has(self.proxmox.vmRange) || !has(self.cidr)
                      || [(self.cidr + "-" + self.proxmox.vmRange).findAll("[0-9]+")].all(n,
                      n.size() != 13 || int(n[4]) < 8 || int(n[4]) > 28 || [[0, 5,
                      9].map(i, ((int(n[i]) * 256 + int(n[i+1])) * 256 + int(n[i+2]))
                      * 256 + int(n[i+3]))].all(a, a[0] + 1 < a[1] && a[1] <= a[2]
                      && a[2] + 1 < a[0] + [16777216, 65536, 256][int(n[4]) / 8 -
                      1] / [1, 2, 4, 8, 16, 32, 64, 128][int(n[4]) % 8]))'
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - fieldPath: .egress.enabled
              message: 'needs a subnet with a proxmox key: add one, or turn egress
                off'
              rule: '!self.?egress.?enabled.orValue(false) || (has(self.subnets) &&
                self.subnets.exists(s, has(s.proxmox)))'
            - fieldPath: .egress.enabled
              message: 'a gateway routes at most 31 subnets: move some to another
                VPC'
              rule: '!self.?egress.?enabled.orValue(false) || !has(self.subnets) ||
                self.subnets.filter(s, has(s.proxmox)).size() <= 31'
            - fieldPath: .egress.enabled
              message: 'needs all subnets in one zone: make a VPC for each zone'
              rule: '!self.?egress.?enabled.orValue(false) || !has(self.subnets) ||
                self.subnets.all(a, !has(a.proxmox) || !has(a.proxmox.zone) || a.proxmox.zone
                == "" || self.subnets.all(b, !has(b.proxmox) || !has(b.proxmox.zone)
                || b.proxmox.zone == "" || b.proxmox.zone == a.proxmox.zone))'
            - fieldPath: .routes
              message: each nextHopIP must lie in one of the VPC's subnets
              rule: '!has(self.routes) || self.routes.all(r, !isIP(r.nextHopIP) ||
                (has(self.peers) && self.peers.size() > 0 && r.nextHopIP.startsWith("169.254."))
                || (has(self.subnets) && self.subnets.exists(s, has(s.cidr) && isCIDR(s.cidr)
                && cidr(s.cidr).containsIP(r.nextHopIP))))'
          status:
            description: VirtualPrivateCloudStatus is how a VPC is doing. Two controllers
              write it, so each must use an optimistic lock.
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
              subnets:
                items:
                  description: SubnetStatus is what the platform chose for a subnet.
                  properties:
                    gateway:
                      type: string
                    kubeOVNSubnet:
                      description: KubeOVNSubnet names the Subnet and the NetworkAttachmentDefinition
                        through which pods join.
                      type: string
                    name:
                      type: string
                    vlan:
                      format: int32
                      type: integer
                    vmRange:
                      type: string
                    zone:
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 33 lower-case letters, digits and
            dashes, starting with a letter
          rule: self.metadata.name.matches('^[a-z]([a-z0-9-]{0,31}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
