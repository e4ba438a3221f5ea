---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
  name: proxmoximages.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ProxmoxImage
    listKind: ProxmoxImageList
    plural: proxmoximages
    shortNames:
    - pximage
    singular: proxmoximage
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
    - jsonPath: .status.tags
      name: Tags
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxImage is a boot disk, made into a template wherever a
          host needs one.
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
            description: ProxmoxImageSpec is a disk image at a URL, or templates that
              already exist.
            properties:
              checksum:
                description: Checksum is the SHA-256 of what the URL serves. Left
                  out, it is pinned at the first fetch.
                maxLength: 71
                pattern: ^(sha256:)?[0-9a-fA-F]{64}$
                type: string
              id:
                description: ID is the image's identity in its templates' stamps.
                  Moorage allocates it.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              keepUnusedHours:
                description: |-
                  KeepUnusedHours is how long the templates made from the URL stay once nothing uses the image. They are made again
                  when something does. The default is 24 for a Talos Image Factory's URL. For any other it is for ever, since what
                  that serves may change.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              site:
                description: Site names the ProxmoxSite.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'site cannot change: make another ProxmoxImage'
                  rule: self == oldSelf
              storage:
                description: Storage holds the templates, and so the linked clones
                  made from them.
                maxLength: 100
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                type: string
              tags:
                description: Tags select this image. An Image Factory URL adds talos,
                  talos-VERSION and schematic-PREFIX.
                items:
                  description: Tag is a Proxmox tag.
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                  type: string
                maxItems: 32
                type: array
              templateTags:
                description: |-
                  TemplateTags selects existing templates that have all these tags, at most one for each host.
                  Moorage clones them, and never changes or removes them.
                items:
                  description: Tag is a Proxmox tag.
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                  type: string
                maxItems: 32
                minItems: 1
                type: array
              templates:
                description: Templates are those that Moorage has set out to make
                  from the URL. Moorage allocates them.
                items:
                  description: Template locates one Proxmox template.
                  properties:
                    host:
                      description: HostName names a Proxmox node.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                      type: string
                    storage:
                      description: StorageID names a Proxmox storage.
                      maxLength: 100
                      pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                      type: string
                    vmid:
                      format: int32
                      minimum: 100
                      type: integer
                  required:
                  - host
                  - storage
                  - vmid
                  type: object
                maxItems: 256
                type: array
              url:
                description: 'URL serves a raw, qcow2 or vmdk disk: plain, or packed
                  with xz, zstd, gzip or tar.gz.'
                maxLength: 2048
                pattern: ^https?://\S+$
                type: string
            required:
            - site
            type: object
            x-kubernetes-validations:
            - message: set exactly one of url and templateTags
              rule: has(self.url) != has(self.templateTags)
            - fieldPath: .storage
              message: storage is required with url, and has no meaning without it
              rule: has(self.url) == has(self.storage)
            - fieldPath: .checksum
              message: checksum has no meaning without url
              rule: has(self.url) || !has(self.checksum)
            - fieldPath: .keepUnusedHours
              message: 'keepUnusedHours has no meaning without url: Moorage never
                removes existing templates'
              rule: has(self.url) || !has(self.keepUnusedHours)
            - fieldPath: .checksum
              message: 'checksum cannot change once a template is made from it: make
                another ProxmoxImage'
              rule: '!has(oldSelf.templates) || (has(self.checksum) && has(oldSelf.checksum)
                && self.checksum == oldSelf.checksum)'
            - fieldPath: .id
              message: 'id cannot change or be removed: it is in the stamp of the
                templates'
              rule: '!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)'
          status:
            description: ProxmoxImageStatus lists what can be cloned.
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
              tags:
                description: Tags are all that select this image.
                items:
                  type: string
                type: array
              templates:
                description: Templates are complete and can be cloned.
                items:
                  description: Template locates one Proxmox template.
                  properties:
                    host:
                      description: HostName names a Proxmox node.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                      type: string
                    storage:
                      description: StorageID names a Proxmox storage.
                      maxLength: 100
                      pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                      type: string
                    vmid:
                      format: int32
                      minimum: 100
                      type: integer
                  required:
                  - host
                  - storage
                  - vmid
                  type: object
                type: array
              unusedSince:
                description: UnusedSince is set while nothing uses an image whose
                  templates are to be collected.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
