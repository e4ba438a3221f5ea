# Talos, with its own shared address. The image is Talos's for the nocloud platform, of TALOS_VERSION.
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
    kind: TalosControlPlane
    name: ${CLUSTER_NAME}-control-plane
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneEndpointFrom:
    network: ${MOORAGE_NETWORK:=""}
  # No failure domains: Talos's provider would draw them at random. Without them Moorage spreads the machines itself.
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha3
kind: TalosControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  infrastructureTemplate:
    apiVersion: moorage.dev/v1alpha1
    kind: ProxmoxMachineTemplate
    name: ${CLUSTER_NAME}-control-plane
    namespace: ${NAMESPACE}
  controlPlaneConfig:
    controlplane:
      generateType: controlplane
      talosVersion: ${TALOS_VERSION}
      strategicPatches:
        - |
          cluster:
            externalCloudProvider:
              enabled: true
        # Moorage puts the endpoint's address in place of MOORAGE_CONTROL_PLANE_HOST.
        - |
          machine:
            network:
              interfaces:
                - deviceSelector:
                    physical: true
                  vip:
                    ip: MOORAGE_CONTROL_PLANE_HOST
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
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: TalosConfigTemplate
          name: ${CLUSTER_NAME}-workers
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-workers
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
kind: TalosConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      generateType: worker
      talosVersion: ${TALOS_VERSION}
      strategicPatches:
        - |
          cluster:
            externalCloudProvider:
              enabled: true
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
