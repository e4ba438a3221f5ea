# RKE2, with kube-vip. The image needs cloud-init and curl, and its machines download RKE2.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.244.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.96.0.0/12}"]
  infrastructureRef:
    apiGroup: moorage.dev
    kind: ProxmoxCluster
    name: ${CLUSTER_NAME}
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: RKE2ControlPlane
    name: ${CLUSTER_NAME}-control-plane
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneEndpointFrom:
    network: ${MOORAGE_NETWORK:=""}
  failureDomains:
    perHost: true
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}+${RKE2_REVISION:=rke2r1}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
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
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      image:
        name: ${MOORAGE_IMAGE:=""}
      cores: ${CONTROL_PLANE_CORES:=2}
      memoryMiB: ${CONTROL_PLANE_MEMORY_MIB:=4096}
      diskSize: ${CONTROL_PLANE_DISK_SIZE:=20Gi}
      nics:
        - network: ${MOORAGE_NETWORK:=""}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: ${CLUSTER_NAME}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}+${RKE2_REVISION:=rke2r1}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: RKE2ConfigTemplate
          name: ${CLUSTER_NAME}-workers
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-workers
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: RKE2ConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      gzipUserData: false
      agentConfig:
        kubelet:
          extraArgs:
            - provider-id=proxmox://{{ ds.meta_data.instance_id }}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      image:
        name: ${MOORAGE_IMAGE:=""}
      cores: ${WORKER_CORES:=2}
      memoryMiB: ${WORKER_MEMORY_MIB:=4096}
      diskSize: ${WORKER_DISK_SIZE:=40Gi}
      nics:
        - network: ${MOORAGE_NETWORK:=""}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: ${CLUSTER_NAME}-workers
  checks:
    nodeStartupTimeoutSeconds: 1200
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 300}
