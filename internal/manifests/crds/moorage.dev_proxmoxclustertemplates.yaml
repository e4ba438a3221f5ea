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
  name: proxmoxclustertemplates.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    - cluster-api
    kind: ProxmoxClusterTemplate
    listKind: ProxmoxClusterTemplateList
    plural: proxmoxclustertemplates
    singular: proxmoxclustertemplate
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxClusterTemplate is what Cluster API makes ProxmoxClusters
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
            description: ProxmoxClusterTemplateSpec holds the template.
            properties:
              template:
                description: ProxmoxClusterTemplateResource is what each ProxmoxCluster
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
                    description: ProxmoxClusterSpec holds what a cluster's machines
                      have in common. The site comes from the namespace's ProxmoxTenant.
                    properties:
                      controlPlaneEndpoint:
                        description: ControlPlaneEndpoint may stay empty when the
                          control-plane provider publishes its own.
                        minProperties: 1
                        properties:
                          host:
                            description: host is the hostname on which the API server
                              is serving.
                            maxLength: 512
                            minLength: 1
                            type: string
                          port:
                            description: port is the port on which the API server
                              is serving.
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
                            description: Network names one of the tenant's networks.
                              It defaults to the first.
                            maxLength: 63
                            type: string
                        type: object
                      defaultStorageClass:
                        description: DefaultStorageClass names the one of them for
                          claims that name none. It defaults to the first.
                        maxLength: 253
                        type: string
                      disableVolumes:
                        description: DisableVolumes removes the classes and refuses
                          new volumes. Those that exist go on working.
                        type: boolean
                      dnsServers:
                        description: DNSServers serve machines that name none. They
                          default to those of the machine's first network.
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
                        description: FailureDomains says what Cluster API spreads
                          a cluster's machines over.
                        properties:
                          groups:
                            description: Groups are named sets of hosts, such as racks.
                              A host is in at most one.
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
                                  description: Name is also the zone label of the
                                    Nodes there.
                                  maxLength: 63
                                  pattern: ^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                                  type: string
                                workersOnly:
                                  description: WorkersOnly keeps control planes out
                                    of the domain.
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
                            description: PerHost makes each of the cluster's hosts
                              a domain of the same name.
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
                        description: StorageClasses are kept in the cluster. They
                          default to one for each of the tenant's storages, named
                          after it.
                        items:
                          description: StorageClass offers one of the tenant's storages
                            inside a cluster.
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
                                rule: self.all(k, k in ['cache', 'discard', 'ssd',
                                  'readIOPS', 'writeIOPS', 'readMBps', 'writeMBps'])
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
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
