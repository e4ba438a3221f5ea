---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: kuberneteses.apps.cozystack.io
spec:
  group: apps.cozystack.io
  names:
    categories:
    - moorage
    kind: Kubernetes
    listKind: KubernetesList
    plural: kuberneteses
    singular: kubernetes
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.replicas
      name: Machines
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready Nodes
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.version
      name: Version
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Kubernetes is a tenant's cluster.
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
            description: KubernetesSpec describes a cluster without its workers, which
              are KubernetesNodes.
            properties:
              addons:
                description: |-
                  Addons are the charts in a cluster. gpuOperator, hami, monitoringAgents, ouroboros, velero and verticalPodAutoscaler
                  are not honoured.
                properties:
                  certManager:
                    description: Addon is an optional chart.
                    properties:
                      enabled:
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  cilium:
                    description: DefaultAddon is a chart that a cluster has unless
                      it brings its own.
                    properties:
                      enabled:
                        description: Enabled is true if left out. False removes the
                          add-on.
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  coredns:
                    description: DefaultAddon is a chart that a cluster has unless
                      it brings its own.
                    properties:
                      enabled:
                        description: Enabled is true if left out. False removes the
                          add-on.
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  gatewayAPI:
                    description: Switch turns an add-on on.
                    properties:
                      enabled:
                        type: boolean
                    type: object
                  gpuOperator:
                    description: Addon is an optional chart.
                    properties:
                      enabled:
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  hami:
                    description: Addon is an optional chart.
                    properties:
                      enabled:
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  ingressNginx:
                    description: IngressNginx is the ingress controller.
                    properties:
                      enabled:
                        type: boolean
                      exposeMethod:
                        description: ExposeMethod is always served as LoadBalancer.
                        enum:
                        - ""
                        - Proxied
                        - LoadBalancer
                        type: string
                      hosts:
                        description: Hosts are not honoured.
                        items:
                          description: Name names another object.
                          maxLength: 253
                          type: string
                        maxItems: 256
                        type: array
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  metricsServer:
                    description: DefaultAddon is a chart that a cluster has unless
                      it brings its own.
                    properties:
                      enabled:
                        description: Enabled is true if left out. False removes the
                          add-on.
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  monitoringAgents:
                    description: Addon is an optional chart.
                    properties:
                      enabled:
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  ouroboros:
                    description: Addon is an optional chart.
                    properties:
                      enabled:
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  velero:
                    description: Addon is an optional chart.
                    properties:
                      enabled:
                        type: boolean
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  verticalPodAutoscaler:
                    description: Chart tunes an add-on.
                    properties:
                      valuesOverride:
                        description: ValuesOverride holds Helm values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .hami.enabled
                  message: 'hami needs gpuOperator: enable that too'
                  rule: '!self.?hami.?enabled.orValue(false) || self.?gpuOperator.?enabled.orValue(false)'
                - fieldPath: .ouroboros.enabled
                  message: 'ouroboros needs ingressNginx: enable that too'
                  rule: '!self.?ouroboros.?enabled.orValue(false) || self.?ingressNginx.?enabled.orValue(false)'
              controlPlane:
                description: ControlPlane tunes the hosted control plane.
                properties:
                  apiServer:
                    description: APIServer tunes kube-apiserver.
                    properties:
                      admissionControllers:
                        description: AdmissionControllers are enabled besides the
                          defaults and NodeRestriction.
                        items:
                          enum:
                          - AlwaysAdmit
                          - AlwaysDeny
                          - AlwaysPullImages
                          - CertificateApproval
                          - CertificateSigning
                          - CertificateSubjectRestriction
                          - DefaultIngressClass
                          - DefaultStorageClass
                          - DefaultTolerationSeconds
                          - DenyEscalatingExec
                          - DenyExecOnPrivileged
                          - DenyServiceExternalIPs
                          - EventRateLimit
                          - ExtendedResourceToleration
                          - ImagePolicyWebhook
                          - LimitPodHardAntiAffinityTopology
                          - LimitRanger
                          - MutatingAdmissionWebhook
                          - NamespaceAutoProvision
                          - NamespaceExists
                          - NamespaceLifecycle
                          - NodeRestriction
                          - OwnerReferencesPermissionEnforcement
                          - PersistentVolumeClaimResize
                          - PersistentVolumeLabel
                          - PodNodeSelector
                          - PodSecurity
                          - PodSecurityPolicy
                          - PodTolerationRestriction
                          - Priority
                          - ResourceQuota
                          - RuntimeClass
                          - SecurityContextDeny
                          - ServiceAccount
                          - StorageObjectInUseProtection
                          - TaintNodesByCondition
                          - ValidatingAdmissionPolicy
                          - ValidatingAdmissionWebhook
                          type: string
                        maxItems: 64
                        type: array
                      extraArgs:
                        description: ExtraArgs are flags of the form --name=value.
                          Only those that name no file or URL are allowed.
                        items:
                          description: APIServerFlag is one argument of kube-apiserver.
                          maxLength: 4096
                          type: string
                          x-kubernetes-validations:
                          - message: 'the platform sets this flag: remove it'
                            rule: '!self.matches(''^--((advertise-address|secure-port|service-cluster-ip-range|client-ca-file|etcd-(servers|prefix|cafile|certfile|keyfile)|tls-(cert|private-key)-file|kubelet-client-(certificate|key)|proxy-client-(cert|key)-file|requestheader-client-ca-file|service-account-(signing-)?key-file))(=|$)'')'
                        maxItems: 64
                        type: array
                      extraVolumeMounts:
                        description: ExtraVolumeMounts are not honoured.
                        items:
                          description: VolumeMount shows a Volume to the API server.
                            It takes the other fields of a container's mount too.
                          properties:
                            mountPath:
                              maxLength: 4096
                              type: string
                            name:
                              maxLength: 63
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 32
                        type: array
                      extraVolumes:
                        description: ExtraVolumes are not honoured.
                        items:
                          description: Volume is a ConfigMap or a Secret for the API
                            server.
                          properties:
                            configMap:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: 'talos-ca and talos-tls-cert are reserved:
                                  choose another name'
                                rule: '!(self in [''talos-ca'', ''talos-tls-cert''])'
                            secret:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of configMap and secret
                            rule: has(self.configMap) != has(self.secret)
                        maxItems: 32
                        type: array
                        x-kubernetes-validations:
                        - message: each volume needs a name of its own
                          rule: self.all(a, self.exists_one(b, a.name == b.name))
                      resources:
                        description: Resources win over the preset. Only Kamaji honours
                          them.
                        properties:
                          cpu:
                            description: Quantity is an amount such as 2, 1500m or
                              8Gi.
                            maxLength: 24
                            pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a positive amount of at most 15 digits
                              rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                          memory:
                            description: Quantity is an amount such as 2, 1500m or
                              8Gi.
                            maxLength: 24
                            pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a positive amount of at most 15 digits
                              rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                        type: object
                      resourcesPreset:
                        description: ResourcesPreset defaults to c1.medium for the
                          API server, and else to t1.micro. Only Kamaji honours it.
                        maxLength: 16
                        pattern: ^([tcsum]1\.(nano|micro|small|medium|large|[24]?xlarge)|nano|micro|small|medium|large|2?xlarge)?$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .extraVolumeMounts
                      message: each mount must name one of extraVolumes
                      rule: '!has(self.extraVolumeMounts) || self.extraVolumeMounts.all(m,
                        has(self.extraVolumes) && self.extraVolumes.exists(v, v.name
                        == m.name))'
                    - fieldPath: .extraArgs
                      message: '--enable-admission-plugins conflicts with admissionControllers:
                        remove the flag'
                      rule: '!has(self.admissionControllers) || self.admissionControllers.size()
                        == 0 || !has(self.extraArgs) || !self.extraArgs.exists(a,
                        a.startsWith(''--enable-admission-plugins''))'
                  controllerManager:
                    description: Component sizes one part of the control plane.
                    properties:
                      resources:
                        description: Resources win over the preset. Only Kamaji honours
                          them.
                        properties:
                          cpu:
                            description: Quantity is an amount such as 2, 1500m or
                              8Gi.
                            maxLength: 24
                            pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a positive amount of at most 15 digits
                              rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                          memory:
                            description: Quantity is an amount such as 2, 1500m or
                              8Gi.
                            maxLength: 24
                            pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a positive amount of at most 15 digits
                              rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                        type: object
                      resourcesPreset:
                        description: ResourcesPreset defaults to c1.medium for the
                          API server, and else to t1.micro. Only Kamaji honours it.
                        maxLength: 16
                        pattern: ^([tcsum]1\.(nano|micro|small|medium|large|[24]?xlarge)|nano|micro|small|medium|large|2?xlarge)?$
                        type: string
                    type: object
                  konnectivity:
                    description: Konnectivity tunnels the API server's traffic to
                      the nodes.
                    properties:
                      server:
                        description: Component sizes one part of the control plane.
                        properties:
                          resources:
                            description: Resources win over the preset. Only Kamaji
                              honours them.
                            properties:
                              cpu:
                                description: Quantity is an amount such as 2, 1500m
                                  or 8Gi.
                                maxLength: 24
                                pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a positive amount of at most 15
                                    digits
                                  rule: type(self) == string || (self >= 0 && self
                                    < 1000000000000000)
                              memory:
                                description: Quantity is an amount such as 2, 1500m
                                  or 8Gi.
                                maxLength: 24
                                pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a positive amount of at most 15
                                    digits
                                  rule: type(self) == string || (self >= 0 && self
                                    < 1000000000000000)
                            type: object
                          resourcesPreset:
                            description: ResourcesPreset defaults to c1.medium for
                              the API server, and else to t1.micro. Only Kamaji honours
                              it.
                            maxLength: 16
                            pattern: ^([tcsum]1\.(nano|micro|small|medium|large|[24]?xlarge)|nano|micro|small|medium|large|2?xlarge)?$
                            type: string
                        type: object
                    type: object
                  kubelet:
                    description: KubeletAccess says how the API server reaches kubelets.
                    properties:
                      preferredAddressTypes:
                        description: PreferredAddressTypes default to InternalIP,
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
                  replicas:
                    description: Replicas defaults to 2 under Kamaji, which runs at
                      most 5. Under moorage up there is one.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  scheduler:
                    description: Component sizes one part of the control plane.
                    properties:
                      resources:
                        description: Resources win over the preset. Only Kamaji honours
                          them.
                        properties:
                          cpu:
                            description: Quantity is an amount such as 2, 1500m or
                              8Gi.
                            maxLength: 24
                            pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a positive amount of at most 15 digits
                              rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                          memory:
                            description: Quantity is an amount such as 2, 1500m or
                              8Gi.
                            maxLength: 24
                            pattern: ^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a positive amount of at most 15 digits
                              rule: type(self) == string || (self >= 0 && self < 1000000000000000)
                        type: object
                      resourcesPreset:
                        description: ResourcesPreset defaults to c1.medium for the
                          API server, and else to t1.micro. Only Kamaji honours it.
                        maxLength: 16
                        pattern: ^([tcsum]1\.(nano|micro|small|medium|large|[24]?xlarge)|nano|micro|small|medium|large|2?xlarge)?$
                        type: string
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .apiServer.extraArgs
                  message: '--kubelet-preferred-address-types conflicts with kubelet.preferredAddressTypes:
                    remove the flag'
                  rule: '!has(self.kubelet) || !has(self.kubelet.preferredAddressTypes)
                    || self.kubelet.preferredAddressTypes.size() == 0 || !has(self.apiServer)
                    || !has(self.apiServer.extraArgs) || !self.apiServer.extraArgs.exists(a,
                    a.startsWith(''--kubelet-preferred-address-types''))'
              host:
                description: |-
                  Host is a public name or address for the API server, in its certificate and its admin kubeconfig.
                  Workers do not use it.
                maxLength: 253
                type: string
              images:
                description: Images are not honoured.
                properties:
                  kubectl:
                    description: URL locates something outside the cluster.
                    maxLength: 2048
                    type: string
                  talosCsrSigner:
                    description: URL locates something outside the cluster.
                    maxLength: 2048
                    type: string
                  waitForKubeconfig:
                    description: URL locates something outside the cluster.
                    maxLength: 2048
                    type: string
                type: object
              maxNodeProvisionTime:
                description: MaxNodeProvisionTime has no effect.
                maxLength: 32
                type: string
              nodeGroups:
                description: 'NodeGroups has no effect: pools are KubernetesNodes.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              nodeHealthCheck:
                description: 'NodeHealthCheck has no effect: each KubernetesNodes
                  has its own health fields.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              oidc:
                description: OIDC needs v1.34 or later.
                properties:
                  customConfig:
                    description: |-
                      OIDCConfig is an AuthenticationConfiguration, inline or in a Secret's key config.yaml.
                      The Secret must have the label moorage.dev/shared-with, with the cluster's name.
                    properties:
                      config:
                        maxLength: 65536
                        type: string
                      secretRef:
                        description: Reference names an object.
                        properties:
                          name:
                            description: Name names another object.
                            maxLength: 253
                            type: string
                        type: object
                    type: object
                  mode:
                    enum:
                    - ""
                    - None
                    - System
                    - CustomConfig
                    type: string
                  users:
                    items:
                      description: OIDCUser gives one person a role in the cluster.
                      properties:
                        email:
                          maxLength: 254
                          type: string
                        role:
                          enum:
                          - admin
                          - view
                          type: string
                      required:
                      - email
                      - role
                      type: object
                    maxItems: 256
                    type: array
                type: object
                x-kubernetes-validations:
                - fieldPath: .customConfig
                  message: the mode CustomConfig needs exactly one of config and secretRef.name
                  rule: self.?mode.orValue("") != "CustomConfig" || (self.?customConfig.?config.orValue("")
                    == "") != (self.?customConfig.?secretRef.?name.orValue("") ==
                    "")
              proxmox:
                description: ClusterProxmox holds what a cluster's pools have in common.
                  The tenant's grant supplies what is left out.
                properties:
                  allowedNodes:
                    description: AllowedNodes narrows the hosts of the grant.
                    items:
                      description: HostName names a Proxmox node.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                      type: string
                    maxItems: 128
                    type: array
                  ccm:
                    description: CCM configures the cloud controller.
                    properties:
                      credentialsSecretName:
                        description: 'CredentialsSecretName is not needed: Moorage
                          holds the tenant''s token.'
                        maxLength: 253
                        type: string
                    type: object
                  csi:
                    description: CSI configures persistent volumes.
                    properties:
                      credentialsSecretName:
                        description: 'CredentialsSecretName is not needed: Moorage
                          holds the tenant''s token.'
                        maxLength: 253
                        type: string
                      enabled:
                        description: Enabled defaults to true. False removes the classes
                          and refuses new volumes.
                        type: boolean
                      storageClasses:
                        description: StorageClasses default to one for each granted
                          storage, named after it.
                        items:
                          description: StorageClass offers a Proxmox storage inside
                            the cluster.
                          properties:
                            fstype:
                              enum:
                              - ""
                              - ext4
                              - xfs
                              type: string
                            name:
                              description: Name names another object.
                              maxLength: 253
                              pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                              type: string
                            reclaimPolicy:
                              enum:
                              - ""
                              - Delete
                              - Retain
                              type: string
                            ssd:
                              type: boolean
                            storage:
                              description: StorageID names a Proxmox storage.
                              maxLength: 100
                              pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$
                              type: string
                          required:
                          - name
                          - storage
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                  dnsServers:
                    description: DNSServers default to the network's.
                    items:
                      description: IP is an IPv4 or IPv6 address.
                      maxLength: 45
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address, such as 192.0.2.1
                        rule: isIP(self)
                    maxItems: 8
                    type: array
                  insecure:
                    description: Insecure is not honoured.
                    type: boolean
                  ipv4Config:
                    description: IPv4Config sets aside part of a granted network's
                      addresses for one cluster.
                    properties:
                      addresses:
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
                        type: array
                        x-kubernetes-validations:
                        - message: must be IPv4
                          rule: self.all(a, !a.contains(':'))
                      gateway:
                        description: Gateway must be the network's, and defaults to
                          it.
                        maxLength: 15
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IPv4 address, such as 192.0.2.1
                          rule: self == "" || (isIP(self) && ip(self).family() ==
                            4)
                      prefix:
                        description: Prefix must be the network's, and defaults to
                          it.
                        format: int32
                        maximum: 32
                        minimum: 1
                        type: integer
                    type: object
                  network:
                    description: Network serves the pools that name none.
                    properties:
                      name:
                        description: Name names a network of the grant.
                        maxLength: 253
                        type: string
                      subnet:
                        description: Subnet names one of the VPC's subnets.
                        maxLength: 253
                        type: string
                      vpc:
                        description: VPC names a VirtualPrivateCloud.
                        maxLength: 253
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .subnet
                      message: 'vpc and subnet go together: set both or neither'
                      rule: (self.?vpc.orValue("") == "") == (self.?subnet.orValue("")
                        == "")
                    - fieldPath: .name
                      message: 'must not be set beside vpc and subnet: remove one
                        or the other'
                      rule: self.?name.orValue("") == "" || self.?vpc.orValue("")
                        == ""
                type: object
                x-kubernetes-validations:
                - fieldPath: .ipv4Config.addresses
                  message: 'must not be set beside proxmox.network, which brings its
                    own addresses: remove one of the two'
                  rule: '!has(self.ipv4Config) || !has(self.ipv4Config.addresses)
                    || self.ipv4Config.addresses.size() == 0 || (self.?network.?name.orValue("")
                    == "" && self.?network.?vpc.orValue("") == "")'
              storageClass:
                description: |-
                  StorageClass names the cluster's default class. It defaults to the first of proxmox.csi.storageClasses.
                  On kubevirt it is the class of the boot disks.
                maxLength: 253
                type: string
              substrate:
                description: Substrate cannot change. Left out, Moorage writes kubevirt
                  here where that is offered, and else proxmox.
                enum:
                - ""
                - kubevirt
                - proxmox
                type: string
              talos:
                description: Talos describes the workers' operating system. A pool
                  takes from its cluster what it leaves out.
                properties:
                  imageFactoryURL:
                    description: ImageFactoryURL is not honoured.
                    maxLength: 2048
                    type: string
                  installerRepository:
                    description: InstallerRepository is not honoured.
                    maxLength: 2048
                    type: string
                  registryMirrors:
                    additionalProperties:
                      description: RegistryMirror says where a registry's images are
                        pulled from.
                      properties:
                        endpoints:
                          description: Endpoints are tried in turn.
                          items:
                            maxLength: 512
                            pattern: ^https?://[!-~]+$
                            type: string
                          maxItems: 8
                          minItems: 1
                          type: array
                        skipFallback:
                          description: SkipFallback keeps the registry itself from
                            being tried last.
                          type: boolean
                      required:
                      - endpoints
                      type: object
                    description: RegistryMirrors are keyed by a registry's host, or
                      * for all.
                    maxProperties: 32
                    type: object
                    x-kubernetes-validations:
                    - message: each key must be a registry's host, such as registry.example.com:5000,
                        or *
                      rule: self.all(host, host.matches('^([*]|[a-zA-Z0-9][a-zA-Z0-9.:-]{0,252})$'))
                  schematicID:
                    description: SchematicID selects among the tenant's images.
                    maxLength: 64
                    pattern: ^([0-9a-f]{64})?$
                    type: string
                  timeServers:
                    description: TimeServers are NTP servers, by name or address.
                      Left out, Talos uses its own default.
                    items:
                      maxLength: 253
                      pattern: ^[a-zA-Z0-9:]([a-zA-Z0-9.:-]*[a-zA-Z0-9])?$
                      type: string
                    maxItems: 8
                    type: array
                  version:
                    description: Version selects among the tenant's images.
                    maxLength: 32
                    pattern: ^(v[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,3}(-[a-z0-9.]+)?)?$
                    type: string
                type: object
              version:
                description: Version is the control plane's. Left out, Moorage writes
                  its default here, so that upgrading Moorage moves nothing.
                enum:
                - ""
                - v1.31
                - v1.32
                - v1.33
                - v1.34
                - v1.35
                maxLength: 8
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .storageClass
              message: storageClass cannot change
              rule: self.?storageClass.orValue("") == "" || oldSelf.?storageClass.orValue("")
                == "" || self.storageClass == oldSelf.storageClass
            - fieldPath: .version
              message: 'this version is too new for talos.version: Talos 1.11 runs
                Kubernetes up to v1.34, 1.12 up to v1.35, and so on'
              rule: self.?version.orValue("") == "" || !self.?talos.?version.orValue("").startsWith("v1.")
                || int(self.version.split(".")[1]) <= int(self.talos.version.split(".")[1])
                + 23
            - fieldPath: .controlPlane.apiServer.extraArgs
              message: '--oidc-* and --authentication-config conflict with oidc.mode:
                remove them, or set the mode to None'
              rule: self.?oidc.?mode.orValue("") in ["", "None"] || !has(self.controlPlane)
                || !has(self.controlPlane.apiServer) || !has(self.controlPlane.apiServer.extraArgs)
                || !self.controlPlane.apiServer.extraArgs.exists(a, a.startsWith("--oidc-")
                || a.startsWith("--authentication-config"))
            - fieldPath: .controlPlane.apiServer.extraVolumes
              message: 'the name authentication-config is reserved while oidc.mode
                is on: choose another'
              rule: self.?oidc.?mode.orValue("") in ["", "None"] || !has(self.controlPlane)
                || !has(self.controlPlane.apiServer) || !has(self.controlPlane.apiServer.extraVolumes)
                || !self.controlPlane.apiServer.extraVolumes.exists(v, v.name == "authentication-config")
          status:
            description: Status is how a cluster or a pool is doing.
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
              readyReplicas:
                default: 0
                description: ReadyReplicas counts the machines whose nodes are Ready.
                format: int32
                type: integer
              replicas:
                default: 0
                description: Replicas counts the machines that exist.
                format: int32
                type: integer
              substrate:
                description: Substrate is the one in use.
                enum:
                - ""
                - kubevirt
                - proxmox
                type: string
              version:
                description: Version is the exact release of Kubernetes.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 32 lower-case letters, digits and
            dashes, starting with a letter
          rule: self.metadata.name.matches('^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$')
        - fieldPath: .spec.substrate
          message: 'substrate cannot change: make another cluster'
          rule: (self.spec.?substrate.orValue("") == "kubevirt" || self.spec.?substrate.orValue("")
            == "" && oldSelf.?status.?substrate.orValue("") == "kubevirt") == (oldSelf.spec.?substrate.orValue("")
            == "kubevirt" || oldSelf.spec.?substrate.orValue("") == "" && oldSelf.?status.?substrate.orValue("")
            == "kubevirt")
    served: true
    storage: true
    subresources:
      status: {}
