# RKE2, with kube-vip. The image needs cloud-init and curl, and its machines download RKE2.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: moorage-rke2
spec:
  infrastructure:
    templateRef:
      apiVersion: moorage.dev/v1alpha1
      kind: ProxmoxClusterTemplate
      name: moorage-rke2
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: RKE2ControlPlaneTemplate
      name: moorage-rke2
    machineInfrastructure:
      templateRef:
        apiVersion: moorage.dev/v1alpha1
        kind: ProxmoxMachineTemplate
        name: moorage-rke2
    healthCheck:
      checks:
        nodeStartupTimeoutSeconds: 1200
        unhealthyNodeConditions:
          - {type: Ready, status: Unknown, timeoutSeconds: 300}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: RKE2ConfigTemplate
            name: moorage-rke2
        infrastructure:
          templateRef:
            apiVersion: moorage.dev/v1alpha1
            kind: ProxmoxMachineTemplate
            name: moorage-rke2
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 1200
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 300}
  variables:
    - name: image
      required: false
      schema:
        openAPIV3Schema:
          description: A ProxmoxImage. Empty means the tenant's default.
          type: string
          default: ""
    - name: network
      required: false
      schema:
        openAPIV3Schema:
          description: One of the tenant's networks. Empty means the first.
          type: string
          default: ""
    - name: controlPlaneHost
      required: false
      schema:
        openAPIV3Schema:
          description: An address for the endpoint, outside every pool. Empty takes one from the network's pool.
          type: string
          default: ""
    - name: controlPlaneMachine
      required: false
      schema:
        openAPIV3Schema:
          description: The size of control-plane machines.
          type: object
          default: {}
          properties:
            cores: {type: integer, minimum: 1, default: 2}
            memoryMiB: {type: integer, minimum: 2048, default: 4096}
            diskSize: {type: string, default: 20Gi}
    - name: workerMachine
      required: false
      schema:
        openAPIV3Schema:
          description: The size of workers, which each pool may override.
          type: object
          default: {}
          properties:
            cores: {type: integer, minimum: 1, default: 2}
            memoryMiB: {type: integer, minimum: 2048, default: 4096}
            diskSize: {type: string, default: 40Gi}
  patches:
    - name: machines
      definitions:
        - selector:
            apiVersion: moorage.dev/v1alpha1
            kind: ProxmoxMachineTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - {op: add, path: /spec/template/spec/image/name, valueFrom: {variable: image}}
            - {op: add, path: /spec/template/spec/nics/0/network, valueFrom: {variable: network}}
            - {op: add, path: /spec/template/spec/cores, valueFrom: {variable: controlPlaneMachine.cores}}
            - {op: add, path: /spec/template/spec/memoryMiB, valueFrom: {variable: controlPlaneMachine.memoryMiB}}
            - {op: add, path: /spec/template/spec/diskSize, valueFrom: {variable: controlPlaneMachine.diskSize}}
        - selector:
            apiVersion: moorage.dev/v1alpha1
            kind: ProxmoxMachineTemplate
            matchResources:
              machineDeploymentClass:
                names: [worker]
          jsonPatches:
            - {op: add, path: /spec/template/spec/image/name, valueFrom: {variable: image}}
            - {op: add, path: /spec/template/spec/nics/0/network, valueFrom: {variable: network}}
            - {op: add, path: /spec/template/spec/cores, valueFrom: {variable: workerMachine.cores}}
            - {op: add, path: /spec/template/spec/memoryMiB, valueFrom: {variable: workerMachine.memoryMiB}}
            - {op: add, path: /spec/template/spec/diskSize, valueFrom: {variable: workerMachine.diskSize}}
    - name: pooledEndpoint
      definitions:
        - selector:
            apiVersion: moorage.dev/v1alpha1
            kind: ProxmoxClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - {op: add, path: /spec/template/spec/controlPlaneEndpointFrom/network, valueFrom: {variable: network}}
    - name: fixedEndpoint
      enabledIf: "{{ if .controlPlaneHost }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: moorage.dev/v1alpha1
            kind: ProxmoxClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - {op: remove, path: /spec/template/spec/controlPlaneEndpointFrom}
            - op: add
              path: /spec/template/spec/controlPlaneEndpoint
              valueFrom:
                template: "{host: {{ toJson .controlPlaneHost }}, port: 6443}"
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxClusterTemplate
metadata:
  name: moorage-rke2
spec:
  template:
    spec:
      controlPlaneEndpointFrom: {}
      failureDomains:
        perHost: true
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: moorage-rke2
spec:
  template:
    spec:
      image: {}
      nics: [{}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlaneTemplate
metadata:
  name: moorage-rke2
spec:
  template:
    spec:
      rolloutStrategy:
        type: RollingUpdate
        rollingUpdate:
          maxSurge: 1
      registrationMethod: control-plane-endpoint
      serverConfig:
        cloudProviderName: external
        disableComponents:
          kubernetesComponents: [cloudController]
      gzipUserData: false
      agentConfig:
        kubelet:
          extraArgs:
            - provider-id=proxmox://{{ ds.meta_data.instance_id }}
      files:
        # Moorage puts the endpoint's address in place of MOORAGE_CONTROL_PLANE_HOST, which it cannot do in compressed data.
        - path: /var/lib/rancher/rke2/server/manifests/kube-vip.yaml
          owner: root:root
          permissions: "0600"
          content: |
            apiVersion: v1
            kind: ServiceAccount
            metadata: {name: kube-vip, namespace: kube-system}
            ---
            apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRole
            metadata: {name: kube-vip}
            rules:
              - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
              - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update]}
            ---
            apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRoleBinding
            metadata: {name: kube-vip}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kube-vip}
            subjects:
              - {kind: ServiceAccount, name: kube-vip, namespace: kube-system}
            ---
            apiVersion: apps/v1
            kind: DaemonSet
            metadata: {name: kube-vip, namespace: kube-system}
            spec:
              selector:
                matchLabels: {app.kubernetes.io/name: kube-vip}
              template:
                metadata:
                  labels: {app.kubernetes.io/name: kube-vip}
                spec:
                  serviceAccountName: kube-vip
                  hostNetwork: true
                  priorityClassName: system-node-critical
                  nodeSelector: {node-role.kubernetes.io/control-plane: "true"}
                  tolerations: [{operator: Exists}]
                  containers:
                    - name: kube-vip
                      image: ${KUBE_VIP_IMAGE:=ghcr.io/kube-vip/kube-vip:v1.2.3}
                      args: [manager]
                      env:
                        - {name: address, value: "MOORAGE_CONTROL_PLANE_HOST"}
                        - {name: port, value: "6443"}
                        - {name: cp_enable, value: "true"}
                        - {name: cp_namespace, value: kube-system}
                        - {name: vip_arp, value: "true"}
                        - {name: vip_leaderelection, value: "true"}
                      securityContext:
                        capabilities:
                          add: [NET_ADMIN, NET_RAW]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: RKE2ConfigTemplate
metadata:
  name: moorage-rke2
spec:
  template:
    spec:
      gzipUserData: false
      agentConfig:
        kubelet:
          extraArgs:
            - provider-id=proxmox://{{ ds.meta_data.instance_id }}
