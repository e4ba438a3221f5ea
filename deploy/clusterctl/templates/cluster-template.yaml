# kubeadm, with kube-vip. The image needs cloud-init, a container runtime, and the kubeadm and kubelet of KUBERNETES_VERSION.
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
    kind: KubeadmControlPlane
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
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs:
          - {name: cloud-provider, value: external}
          - {name: node-ip, value: "{{ ds.meta_data.node_ip }}"}
          - {name: provider-id, value: "proxmox://{{ ds.meta_data.instance_id }}"}
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs:
          - {name: cloud-provider, value: external}
          - {name: node-ip, value: "{{ ds.meta_data.node_ip }}"}
          - {name: provider-id, value: "proxmox://{{ ds.meta_data.instance_id }}"}
    files:
      # Moorage puts the endpoint's address in place of MOORAGE_CONTROL_PLANE_HOST.
      - path: /etc/kubernetes/manifests/kube-vip.yaml
        owner: root:root
        permissions: "0600"
        content: |
          apiVersion: v1
          kind: Pod
          metadata:
            name: kube-vip
            namespace: kube-system
          spec:
            hostNetwork: true
            priorityClassName: system-node-critical
            hostAliases:
              - {ip: 127.0.0.1, hostnames: [kubernetes]}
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
                volumeMounts:
                  - {name: kubeconfig, mountPath: /etc/kubernetes/admin.conf, readOnly: true}
            volumes:
              - name: kubeconfig
                hostPath:
                  path: /etc/kubernetes/admin.conf
                  type: File
    # On the first machine admin.conf has no rights until kubeadm has reached the endpoint, so kube-vip borrows super-admin.conf.
    preKubeadmCommands:
      - test ! -f /run/kubeadm/kubeadm.yaml || sed -i '/ path:/s,/admin.conf,/super-admin.conf,' /etc/kubernetes/manifests/kube-vip.yaml
    postKubeadmCommands:
      - sed -i 's,/super-admin.conf,/admin.conf,' /etc/kubernetes/manifests/kube-vip.yaml
    users:
      - name: capi
        sudo: ALL=(ALL) NOPASSWD:ALL
        sshAuthorizedKeys: ${SSH_AUTHORIZED_KEYS:=null}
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
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-workers
      infrastructureRef:
        apiGroup: moorage.dev
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-workers
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs:
            - {name: cloud-provider, value: external}
            - {name: node-ip, value: "{{ ds.meta_data.node_ip }}"}
            - {name: provider-id, value: "proxmox://{{ ds.meta_data.instance_id }}"}
      users:
        - name: capi
          sudo: ALL=(ALL) NOPASSWD:ALL
          sshAuthorizedKeys: ${SSH_AUTHORIZED_KEYS:=null}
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
