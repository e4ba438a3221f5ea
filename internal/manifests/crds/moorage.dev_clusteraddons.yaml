---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move: ""
  name: clusteraddons.moorage.dev
spec:
  group: moorage.dev
  names:
    categories:
    - moorage
    kind: ClusterAddon
    listKind: ClusterAddonList
    plural: clusteraddons
    singular: clusteraddon
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.chart.name
      name: Chart
      type: string
    - jsonPath: .spec.chart.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterAddon is a Helm chart that Moorage keeps installed in
          a cluster.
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
            description: ClusterAddonSpec describes a Helm release.
            properties:
              chart:
                description: Chart names one version of a Helm chart.
                properties:
                  name:
                    maxLength: 128
                    pattern: ^[a-z0-9][a-z0-9._-]*$
                    type: string
                  repository:
                    description: ChartRepository is the https, http or oci URL of
                      a Helm repository that needs no credentials.
                    maxLength: 512
                    pattern: ^(https?|oci)://[^\s@?#/][^\s@?#]*$
                    type: string
                  version:
                    description: Version is exact, and spelt as the chart spells it.
                    maxLength: 128
                    pattern: ^v?[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$
                    type: string
                required:
                - name
                - repository
                - version
                type: object
              clusterName:
                description: ClusterName names a Cluster of Cluster API in this namespace.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'clusterName cannot change: make another ClusterAddon'
                  rule: self == oldSelf
              releaseName:
                description: ReleaseName is the release's name in the cluster.
                maxLength: 53
                pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'releaseName cannot change: make another ClusterAddon'
                  rule: self == oldSelf
              targetNamespace:
                description: TargetNamespace holds the release. Moorage makes it if
                  it is missing, and never removes it.
                maxLength: 63
                pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'targetNamespace cannot change: make another ClusterAddon'
                  rule: self == oldSelf
              values:
                description: Values are laid over the chart's own.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - chart
            - clusterName
            - releaseName
            - targetNamespace
            type: object
          status:
            description: ClusterAddonStatus says whether the release is as asked.
              It says nothing about the release's pods.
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
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: an add-on's name has at most 63 characters, because it becomes
            a label
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
