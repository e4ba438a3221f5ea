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
  name: proxmoxmachinetemplates.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    - cluster-api
    kind: ProxmoxMachineTemplate
    listKind: ProxmoxMachineTemplateList
    plural: proxmoxmachinetemplates
    singular: proxmoxmachinetemplate
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxMachineTemplate is what Cluster API makes ProxmoxMachines
          from.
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
            description: ProxmoxMachineTemplateSpec holds the template.
            properties:
              template:
                description: ProxmoxMachineTemplateResource is what each ProxmoxMachine
                  starts from.
                properties:
                  metadata:
                    description: |-
                      ObjectMeta is metadata that all persisted resources must have, which includes all objects
                      users must create. This is a copy of customizable fields from metav1.ObjectMeta.

                      ObjectMeta is embedded in `Machine.Spec`, `MachineDeployment.Template` and `MachineSet.Template`,
                      which are not top-level Kubernetes objects. Given that metav1.ObjectMeta has lots of special cases
                      and read-only fields which end up in the generated CRD validation, having it as a subset simplifies
                      the API and some issues that can impact user experience.

                      During the [upgrade to controller-tools@v2](https://github.com/kubernetes-sigs/cluster-api/pull/1054)
                      for v1alpha2, we noticed a failure would occur running Cluster API test suite against the new CRDs,
                      specifically `spec.metadata.creationTimestamp in body must be of type string: "null"`.
                      The investigation showed that `controller-tools@v2` behaves differently than its previous version
                      when handling types from [metav1](k8s.io/apimachinery/pkg/apis/meta/v1) package.

                      In more details, we found that embedded (non-top level) types that embedded `metav1.ObjectMeta`
                      had validation properties, including for `creationTimestamp` (metav1.Time).
                      The `metav1.Time` type specifies a custom json marshaller that, when IsZero() is true, returns `null`
                      which breaks validation because the field isn't marked as nullable.

                      In future versions, controller-tools@v2 might allow overriding the type and validation for embedded
                      types. When that happens, this hack should be revisited.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    default: {}
                    description: MachineConfig describes a VM. Whatever it leaves
                      out comes from the tenant's grant.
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
                        description: DiskSize is the least size of the boot disk.
                          A larger image is not shrunk.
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
                        description: FullClone copies the template's disk. Without
                          it the clone is linked wherever the storage allows.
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
                      image:
                        description: ImageSelector picks one of the images that the
                          tenant may boot. Empty picks the tenant's default.
                        properties:
                          name:
                            description: Name names a ProxmoxImage.
                            maxLength: 253
                            type: string
                          tags:
                            description: Tags must all be among the tags of exactly
                              one image.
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
                        description: InstanceType is the Node's instance-type label.
                          It defaults to the size, such as 2c-4096m.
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
                        description: NICs become net0, net1 and so on. Empty means
                          one NIC on the tenant's first network.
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
                              description: Network names a network of the tenant's
                                grant. It defaults to the first.
                              maxLength: 63
                              type: string
                          type: object
                        maxItems: 32
                        type: array
                      storage:
                        description: Storage holds the VM's disks. It defaults to
                          the template's if the tenant has that, or else to the tenant's
                          first.
                        maxLength: 100
                        pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                        type: string
                    type: object
                type: object
            required:
            - template
            type: object
          status:
            description: ProxmoxMachineTemplateStatus tells an autoscaler what a Node
              would be like, so that it can grow a pool from zero.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: ResourceList is a set of (resource name, quantity) pairs.
                type: object
              nodeInfo:
                description: NodeInfo is a Node's platform, as Go names it.
                properties:
                  architecture:
                    type: string
                  operatingSystem:
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
