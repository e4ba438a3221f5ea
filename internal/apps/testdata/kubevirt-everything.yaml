--- # Cluster
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: Kubernetes
    name: shop
    uid: ""
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
      - 10.243.0.0/16
    services:
      cidrBlocks:
      - 10.95.0.0/16
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KamajiControlPlane
    name: kubernetes-shop
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: KubevirtCluster
    name: kubernetes-shop
--- # KubevirtCluster
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtCluster
metadata:
  annotations:
    cluster.x-k8s.io/managed-by: kamaji
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: Kubernetes
    name: shop
    uid: ""
--- # KubevirtMachineTemplate
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtMachineTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-d61b5e5436
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: KubernetesNodes
    name: shop-md0
    uid: ""
spec:
  template:
    spec:
      virtualMachineBootstrapCheck:
        checkStrategy: none
      virtualMachineTemplate:
        metadata:
          namespace: acme
        spec:
          dataVolumeTemplates:
          - metadata:
              name: disk-system
            spec:
              source:
                http:
                  url: https://factory.talos.dev/image/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/v1.13.5/openstack-amd64.raw.xz
              storage:
                resources:
                  requests:
                    storage: 40Gi
                storageClassName: replicated
          runStrategy: Always
          template:
            metadata:
              annotations:
                kubevirt.io/allow-pod-bridge-network-live-migration: "true"
              labels:
                cluster.x-k8s.io/cluster-name: kubernetes-shop
                cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
            spec:
              domain:
                cpu:
                  cores: 4
                  sockets: 1
                  threads: 1
                devices:
                  disks:
                  - blockSize:
                      custom:
                        logical: 512
                        physical: 4096
                    disk:
                      bus: virtio
                    name: system
                  gpus:
                  - deviceName: nvidia.com/AD102GL_L40S
                    name: gpu1
                  interfaces:
                  - bridge: {}
                    name: default
                  logSerialConsole: true
                memory:
                  guest: 16384Mi
                resources:
                  limits:
                    cpu: "4"
                  requests:
                    cpu: 500m
              evictionStrategy: External
              networks:
              - name: default
                pod: {}
              volumes:
              - dataVolume:
                  name: disk-system
                name: system
--- # Secret
immutable: true
metadata:
  annotations:
    moorage.dev/kubernetes-version: v1.34.9
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0-8262880fbb
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: KubernetesNodes
    name: shop-md0
    uid: ""
type: cluster.x-k8s.io/secret
--- # MachineDeployment
metadata:
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: 3600m
    capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 34099Mi
    capacity.cluster-autoscaler.kubernetes.io/gpu-count: "1"
    capacity.cluster-autoscaler.kubernetes.io/gpu-type: nvidia.com/gpu
    capacity.cluster-autoscaler.kubernetes.io/labels: node-role.kubernetes.io/gpu=
    capacity.cluster-autoscaler.kubernetes.io/memory: 13599Mi
    cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: 30m
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "4"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: KubernetesNodes
    name: shop-md0
    uid: ""
spec:
  clusterName: kubernetes-shop
  replicas: 1
  rollout:
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 1
      type: RollingUpdate
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubernetes-shop
      cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: kubernetes-shop
        cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
        moorage.dev/cluster: shop
        moorage.dev/pool: shop-md0
        node-role.kubernetes.io/gpu: ""
    spec:
      bootstrap:
        dataSecretName: kubernetes-shop-md0-8262880fbb
      clusterName: kubernetes-shop
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KubevirtMachineTemplate
        name: kubernetes-shop-md0-d61b5e5436
      version: v1.34.9
--- # MachineHealthCheck
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
    moorage.dev/pool: shop-md0
  name: kubernetes-shop-md0
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: KubernetesNodes
    name: shop-md0
    uid: ""
spec:
  checks:
    nodeStartupTimeoutSeconds: 1200
    unhealthyNodeConditions:
    - status: Unknown
      timeoutSeconds: 300
      type: Ready
    - status: "False"
      timeoutSeconds: 600
      type: Ready
  clusterName: kubernetes-shop
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 50%
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubernetes-shop
      cluster.x-k8s.io/deployment-name: kubernetes-shop-md0
--- # KamajiControlPlane
apiVersion: controlplane.cluster.x-k8s.io/v1alpha2
kind: KamajiControlPlane
metadata:
  annotations:
    kamaji.clastix.io/kubeconfig-secret-key: super-admin.svc
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop
  namespace: acme
spec:
  addons:
    konnectivity:
      agent:
        tolerations:
        - operator: Exists
      server:
        port: 8132
        resources:
          limits:
            cpu: 500m
            memory: 256Mi
          requests:
            cpu: 50m
            memory: 256Mi
  admissionControllers:
  - AlwaysPullImages
  - NodeRestriction
  apiServer:
    extraArgs:
    - --event-ttl=2h
    - --authentication-config=/run/authentication/config.yaml
    extraVolumeMounts:
    - mountPath: /run/authentication
      name: authentication-config
      readOnly: true
    resources:
      limits:
        cpu: "2"
        memory: 2Gi
      requests:
        cpu: 200m
        memory: 2Gi
  controllerManager:
    resources:
      limits:
        cpu: "2"
        memory: 2Gi
      requests:
        cpu: 200m
        memory: 2Gi
  dataStoreSchema: moorage_d21b2cdf12b74c750c6af6b2
  dataStoreUsername: moorage_d21b2cdf12b74c750c6af6b2
  deployment:
    extraContainers:
    - args:
      - talos-trust
      - --name=kubernetes-shop.acme.svc
      - --credentials=/run/talos
      image: registry.example.com/moorage:v1
      name: talos-trust
      ports:
      - containerPort: 50001
        name: talos-trust
        protocol: TCP
      resources:
        limits:
          cpu: 200m
          memory: 128Mi
        requests:
          cpu: 20m
          memory: 128Mi
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
          - ALL
        readOnlyRootFilesystem: true
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      volumeMounts:
      - mountPath: /run/talos
        name: talos-trust
        readOnly: true
    extraVolumes:
    - name: talos-trust
      secret:
        items:
        - key: ca.crt
          path: ca.crt
        - key: ca.key
          path: ca.key
        - key: token
          path: token
        secretName: kubernetes-shop-talos
    - name: authentication-config
      secret:
        items:
        - key: config.yaml
          path: config.yaml
        secretName: kubernetes-shop.oidc
    podAdditionalMetadata:
      labels:
        policy.cozystack.io/allow-to-etcd: "true"
  kubelet:
    preferredAddressTypes:
    - Hostname
  network:
    additionalServicePorts:
    - name: talos-trust
      port: 50001
      protocol: TCP
      targetPort: 50001
    certSANs:
    - kubernetes-shop.acme.svc
    - shop.example.com
    serviceType: LoadBalancer
  replicas: 3
  scheduler:
    resources:
      limits:
        cpu: "3"
        memory: 3Gi
      requests:
        cpu: 300m
        memory: 3Gi
  version: v1.34.9
--- # Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop.oidc
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: Kubernetes
    name: shop
    uid: ""
stringData:
  config.yaml: |
    apiVersion: apiserver.config.k8s.io/v1
    jwt:
    - claimMappings:
        groups: {}
        uid: {}
        username:
          claim: sub
          prefix: a
      issuer:
        audiences:
        - a
        egressSelectorType: cluster
        url: https://id.example.com
    kind: AuthenticationConfiguration
--- # ServiceAccount
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop-autoscaler
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: Kubernetes
    name: shop
    uid: ""
--- # Role
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop-autoscaler
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: Kubernetes
    name: shop
    uid: ""
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinedeployments
  - machinepools
  - machines
  - machinesets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - kubevirtmachinetemplates
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resourceNames:
  - kubernetes-shop-md0
  resources:
  - machinedeployments/scale
  verbs:
  - get
  - patch
  - update
--- # RoleBinding
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop-autoscaler
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: Kubernetes
    name: shop
    uid: ""
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kubernetes-shop-autoscaler
subjects:
- kind: ServiceAccount
  name: kubernetes-shop-autoscaler
  namespace: acme
--- # Deployment
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: kubernetes-shop
    moorage.dev/cluster: shop
  name: kubernetes-shop-autoscaler
  namespace: acme
  ownerReferences:
  - apiVersion: apps.cozystack.io/v1alpha1
    kind: Kubernetes
    name: shop
    uid: ""
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cluster-autoscaler
      moorage.dev/cluster: shop
  strategy: {}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cluster-autoscaler
        moorage.dev/cluster: shop
        policy.cozystack.io/allow-to-apiserver: "true"
    spec:
      containers:
      - args:
        - --cloud-provider=clusterapi
        - --kubeconfig=/run/cluster/value
        - --clusterapi-cloud-config-authoritative
        - --node-group-auto-discovery=clusterapi:namespace=acme,clusterName=kubernetes-shop
        - --ignore-daemonsets-utilization=true
        command:
        - /cluster-autoscaler
        image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.5
        livenessProbe:
          httpGet:
            path: /health-check
            port: 8085
        name: cluster-autoscaler
        resources:
          limits:
            cpu: 500m
            memory: 512Mi
          requests:
            cpu: 50m
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 65534
          runAsNonRoot: true
          runAsUser: 65534
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - mountPath: /run/cluster
          name: kubeconfig
          readOnly: true
      enableServiceLinks: false
      serviceAccountName: kubernetes-shop-autoscaler
      volumes:
      - name: kubeconfig
        secret:
          items:
          - key: value
            path: value
          secretName: kubernetes-shop-kubeconfig
status: {}
