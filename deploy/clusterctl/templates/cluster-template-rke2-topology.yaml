# A cluster of the ClusterClass moorage-rke2.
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
  topology:
    classRef:
      name: moorage-rke2
    version: ${KUBERNETES_VERSION}+${RKE2_REVISION:=rke2r1}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - class: worker
          name: workers
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - name: image
        value: ${MOORAGE_IMAGE:=""}
      - name: network
        value: ${MOORAGE_NETWORK:=""}
      - name: controlPlaneMachine
        value:
          cores: ${CONTROL_PLANE_CORES:=2}
          memoryMiB: ${CONTROL_PLANE_MEMORY_MIB:=4096}
          diskSize: ${CONTROL_PLANE_DISK_SIZE:=20Gi}
      - name: workerMachine
        value:
          cores: ${WORKER_CORES:=2}
          memoryMiB: ${WORKER_MEMORY_MIB:=4096}
          diskSize: ${WORKER_DISK_SIZE:=40Gi}
