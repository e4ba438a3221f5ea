---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
  name: proxmoxsites.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ProxmoxSite
    listKind: ProxmoxSiteList
    plural: proxmoxsites
    shortNames:
    - pxsite
    singular: proxmoxsite
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProxmoxSite is one Proxmox cluster.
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
            description: ProxmoxSiteSpec says how to reach one Proxmox cluster.
            properties:
              addons:
                description: SiteAddons says where the add-ons of the site's clusters
                  come from.
                properties:
                  chartRepository:
                    description: ChartRepository serves all the charts, in place of
                      their public repositories.
                    maxLength: 512
                    pattern: ^(https?|oci)://[^\s@?#/][^\s@?#]*$
                    type: string
                  skip:
                    description: Skip gives clusters no add-ons, and leaves those
                      that they have as they are.
                    type: boolean
                type: object
              controlPlaneAddress:
                description: |-
                  ControlPlaneAddress is the address of the machine that runs moorage up, as this site's guests reach it.
                  Hosted control planes need it.
                maxLength: 45
                type: string
                x-kubernetes-validations:
                - message: must be an IP address, such as 192.0.2.1
                  rule: isIP(self)
              endpoints:
                description: Endpoints are API URLs of the cluster's hosts, tried
                  in turn. The port defaults to 8006, and /api2/json is optional.
                items:
                  maxLength: 512
                  type: string
                maxItems: 32
                minItems: 1
                type: array
              installationID:
                description: InstallationID tells this site's guests from those of
                  any other Moorage. Moorage allocates it.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              inventoryTokenSecret:
                description: |-
                  InventoryTokenSecret names the Secret in moorage-system with a read-only token for the whole cluster.
                  It defaults to the operator's.
                maxLength: 253
                type: string
              limits:
                default: {}
                description: SiteLimits bounds the Proxmox tasks that Moorage has
                  in flight.
                properties:
                  tasksPerHost:
                    default: 8
                    format: int32
                    minimum: 1
                    type: integer
                  tasksPerSite:
                    default: 32
                    format: int32
                    minimum: 1
                    type: integer
                  tasksPerStorage:
                    default: 4
                    description: TasksPerStorage counts tasks that allocate or free
                      disks. A host-local storage counts once for each host.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              maintenance:
                description: Maintenance lists the hosts that are drained or fenced.
                items:
                  description: HostMaintenance closes a host to new guests, and to
                    restarts.
                  properties:
                    host:
                      description: HostName names a Proxmox node.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                      type: string
                    mode:
                      description: |-
                        Mode Drain moves guests off a host that runs. Fence is your word that a dead host is switched off: its machines
                        are replaced, and their shared volumes attach elsewhere.
                      enum:
                      - Drain
                      - Fence
                      type: string
                  required:
                  - host
                  - mode
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - host
                x-kubernetes-list-type: map
              moorageImage:
                description: |-
                  MoorageImage names Moorage's own image in a registry of yours; `moorage image push` puts it there.
                  Left out, hosted control planes serve it to their workers.
                maxLength: 512
                pattern: ^[a-zA-Z0-9\[][^\s]*$
                type: string
              oidc:
                description: OIDC is the identity provider of the clusters whose oidc.mode
                  is System.
                properties:
                  ca:
                    description: CA holds PEM certificates, in place of the public
                      authorities.
                    maxLength: 65536
                    type: string
                  issuerURL:
                    maxLength: 512
                    pattern: ^https://[^\s@?#/][^\s@?#]*$
                    type: string
                required:
                - issuerURL
                type: object
              operatorTokenSecret:
                description: |-
                  OperatorTokenSecret names the Secret in moorage-system whose token makes tenants and images.
                  Without it, tenants and templates must exist in Proxmox, and there are no zones and no HA.
                maxLength: 253
                minLength: 1
                type: string
              region:
                description: Region is the Nodes' region label. It defaults to the
                  site's name.
                maxLength: 63
                pattern: ^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                type: string
              registryMirrors:
                additionalProperties:
                  description: RegistryMirror lists the URLs that workers try in place
                    of a registry. Tenants can read them.
                  properties:
                    endpoints:
                      description: Endpoints are tried in turn.
                      items:
                        maxLength: 512
                        pattern: ^https?://[^\s@/][^\s@]*$
                        type: string
                      maxItems: 8
                      minItems: 1
                      type: array
                    skipFallback:
                      description: SkipFallback keeps the registry itself from being
                        tried last.
                      type: boolean
                  required:
                  - endpoints
                  type: object
                description: |-
                  RegistryMirrors are keyed by a registry's host, or * for all. A tenant's own mirror of a registry wins.
                  Workers read them once, so a change replaces the site's workers, by rolling.
                maxProperties: 32
                type: object
                x-kubernetes-validations:
                - message: each key must be a registry's host, such as registry.example.com:5000,
                    or *
                  rule: self.all(host, host.matches('^([*]|[a-zA-Z0-9][a-zA-Z0-9.:-]{0,252})$'))
              scheduling:
                description: SiteScheduling says how guests are placed on the site's
                  hosts. A change moves no guest.
                properties:
                  overcommit:
                    description: Overcommit is how much of a resource may be promised
                      to guests, whoever made them, in percent of what there is.
                    properties:
                      cpuPercent:
                        description: CPUPercent defaults to no limit.
                        format: int32
                        maximum: 10000
                        minimum: 1
                        type: integer
                      memoryPercent:
                        description: MemoryPercent defaults to 100.
                        format: int32
                        maximum: 10000
                        minimum: 1
                        type: integer
                      storagePercent:
                        description: StoragePercent defaults to no limit. A thick
                          storage never gives more than it has.
                        format: int32
                        maximum: 10000
                        minimum: 1
                        type: integer
                    type: object
                  scores:
                    description: Scores rank the hosts that fit, each breaking the
                      ties of those before it. They default to Spread, LeastMemory.
                    items:
                      enum:
                      - Spread
                      - LeastMemory
                      - LeastCPU
                      - Pack
                      type: string
                    maxItems: 4
                    type: array
                  skipFilters:
                    description: SkipFilters turns off the accounting of these resources.
                    items:
                      enum:
                      - Memory
                      - CPU
                      - Storage
                      type: string
                    maxItems: 3
                    type: array
                    x-kubernetes-list-type: set
                type: object
              templates:
                default: {}
                description: SiteTemplates says where images become templates.
                properties:
                  importStorage:
                    default: moorage-import
                    description: ImportStorage holds an image between its upload and
                      its import. Moorage makes it if it is missing.
                    maxLength: 100
                    pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                    type: string
                  pool:
                    default: moorage-templates
                    description: Pool holds the templates. Every tenant's token may
                      clone what is in it.
                    maxLength: 100
                    pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*$
                    type: string
                    x-kubernetes-validations:
                    - message: 'the template pool cannot change: tenants'' rights
                        and existing templates are bound to it'
                      rule: self == oldSelf
                  vmids:
                    default:
                      first: 9900
                      last: 9999
                    description: VMIDs are the ids that templates take.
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
              tls:
                description: SiteTLS says whom to trust. Left empty, that is the system's
                  authorities.
                properties:
                  ca:
                    description: CA holds PEM certificates, such as the content of
                      /etc/pve/pve-root-ca.pem.
                    maxLength: 65536
                    type: string
                  fingerprints:
                    description: Fingerprints are SHA-256 fingerprints of the hosts'
                      certificates, as Proxmox shows them.
                    items:
                      pattern: ^([0-9a-fA-F]{2}:?){31}[0-9a-fA-F]{2}$
                      type: string
                    maxItems: 64
                    type: array
                  insecureSkipVerify:
                    description: InsecureSkipVerify trusts any certificate, and so
                      hands the tokens to anyone on the path.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: 'insecureSkipVerify would ignore ca and fingerprints: set
                    one or the other'
                  rule: '!(has(self.insecureSkipVerify) && self.insecureSkipVerify
                    && (has(self.ca) || has(self.fingerprints)))'
              tokenRotation:
                description: TokenRotation says when and how the tokens that Moorage
                  issued are replaced.
                properties:
                  adminTokenSecret:
                    description: |-
                      AdminTokenSecret names a Secret in moorage-system with an administrator's token, which is used only to rotate the
                      site's own two tokens. Without it, they are rotated by `moorage rotate site`.
                    maxLength: 253
                    type: string
                  everyDays:
                    description: EveryDays is the age at which a token is replaced.
                      Left out, that happens only on request.
                    format: int32
                    maximum: 3650
                    minimum: 1
                    type: integer
                  overlapSeconds:
                    description: OverlapSeconds is the least time for which the old
                      token stays valid. It defaults to 60.
                    format: int32
                    maximum: 604800
                    minimum: 1
                    type: integer
                type: object
            required:
            - endpoints
            type: object
            x-kubernetes-validations:
            - fieldPath: .installationID
              message: 'installationID cannot change or be removed: it is in the stamp
                of everything made on this site'
              rule: '!has(oldSelf.installationID) || (has(self.installationID) &&
                self.installationID == oldSelf.installationID)'
            - message: set operatorTokenSecret, inventoryTokenSecret or both
              rule: has(self.operatorTokenSecret) || (has(self.inventoryTokenSecret)
                && self.inventoryTokenSecret.size() > 0)
          status:
            description: ProxmoxSiteStatus is what Moorage last saw of the site.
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
              hosts:
                items:
                  description: SiteHost is one Proxmox node.
                  properties:
                    closed:
                      description: Closed is set while the host is drained or fenced.
                      type: boolean
                    name:
                      type: string
                    online:
                      type: boolean
                  required:
                  - name
                  - online
                  type: object
                type: array
              maintenance:
                items:
                  description: HostMaintenanceStatus is the state of one host in spec.maintenance.
                  properties:
                    host:
                      type: string
                    state:
                      description: State is Draining, Fenced, FenceLifted or UnknownHost.
                      type: string
                  required:
                  - host
                  - state
                  type: object
                type: array
              version:
                description: Version is Proxmox VE's.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a site's name has at most 63 characters, because it becomes a label
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
