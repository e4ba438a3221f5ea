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
  name: localcontrolplanes.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    - cluster-api
    kind: LocalControlPlane
    listKind: LocalControlPlaneList
    plural: localcontrolplanes
    singular: localcontrolplane
  scope: Namespaced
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
    - jsonPath: .spec.port
      name: Port
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: LocalControlPlane is a cluster's etcd, API server, controller
          manager and scheduler, supervised by moorage up.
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
            description: |-
              LocalControlPlaneSpec describes a control plane that runs as processes beside Moorage.
              Its pod and service ranges are the Cluster's.
            properties:
              address:
                description: Address is this machine's address as workers reach it.
                  Without Host, the admin kubeconfigs use it too.
                maxLength: 45
                type: string
                x-kubernetes-validations:
                - message: must be an IP address, such as 192.0.2.1
                  rule: isIP(self)
              apiServer:
                description: LocalAPIServer tunes kube-apiserver.
                properties:
                  admissionControllers:
                    description: AdmissionControllers are enabled besides the defaults
                      and NodeRestriction.
                    items:
                      pattern: ^[A-Za-z]{1,64}$
                      type: string
                    maxItems: 64
                    type: array
                  authentication:
                    description: |-
                      Authentication is an AuthenticationConfiguration with jwt alone, for v1.34 or later. The API server reaches its
                      issuers through the workers.
                    maxLength: 262144
                    type: string
                  extraArgs:
                    description: ExtraArgs are flags of the form --name=value. Only
                      those that name no file or URL are allowed.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 64
                    type: array
                  kubeletPreferredAddressTypes:
                    description: KubeletPreferredAddressTypes default to InternalIP,
                      ExternalIP.
                    items:
                      enum:
                      - Hostname
                      - InternalIP
                      - ExternalIP
                      - InternalDNS
                      - ExternalDNS
                      type: string
                    maxItems: 5
                    type: array
                type: object
              controlPlaneEndpoint:
                description: |-
                  ControlPlaneEndpoint is the cluster's own host name, which workers map to Address, and its port.
                  Moorage publishes it once the API server is ready and the Secrets exist.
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
              host:
                description: |-
                  Host is a public name or address for the API server, in its certificate and in the admin kubeconfigs.
                  Workers do not use it.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be a host name or an IP address, without a port
                  rule: size(self) == 0 || isIP(self) || self.matches('^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?([.][a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?)*$')
              id:
                description: ID names the data directory. Moorage allocates it.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              image:
                description: Image is Moorage's own, in a registry of the operator's.
                  Left out, Moorage serves it.
                maxLength: 512
                type: string
              port:
                description: Port is the API server's. Moorage allocates it.
                format: int32
                maximum: 65535
                minimum: 1024
                type: integer
              tunnelPort:
                description: TunnelPort is where the workers' agents dial the tunnel.
                  Moorage allocates it.
                format: int32
                maximum: 65535
                minimum: 1024
                type: integer
              version:
                description: Version is a Kubernetes version. With a minor alone,
                  such as v1.34, status.version gives the patch release.
                maxLength: 32
                pattern: ^v1\.[0-9]+(\.[0-9]+)?$
                type: string
            required:
            - address
            - version
            type: object
            x-kubernetes-validations:
            - fieldPath: .id
              message: 'id cannot change or be removed: it names the data directory'
              rule: '!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)'
            - fieldPath: .port
              message: 'port cannot change or be removed: workers hold it'
              rule: '!has(oldSelf.port) || (has(self.port) && self.port == oldSelf.port)'
          status:
            description: LocalControlPlaneStatus follows Cluster API's contract.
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
              externalManagedControlPlane:
                description: ExternalManagedControlPlane tells Cluster API that no
                  Machine runs this control plane.
                type: boolean
              image:
                description: Image is Moorage's own, as this cluster's workers pull
                  it.
                type: string
              initialization:
                description: ControlPlaneInitialization is Cluster API's signal that
                  the API server has answered once.
                properties:
                  controlPlaneInitialized:
                    type: boolean
                type: object
              version:
                description: Version is the exact release that runs.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
