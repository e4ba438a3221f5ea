# kubeadm, with kube-vip. The image needs cloud-init, a container runtime, and the kubeadm and kubelet of the cluster's version.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: moorage-kubeadm
spec:
  infrastructure:
    templateRef:
      apiVersion: moorage.dev/v1alpha1
      kind: ProxmoxClusterTemplate
      name: moorage-kubeadm
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: moorage-kubeadm
    machineInfrastructure:
      templateRef:
        apiVersion: moorage.dev/v1alpha1
        kind: ProxmoxMachineTemplate
        name: moorage-kubeadm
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
            kind: KubeadmConfigTemplate
            name: moorage-kubeadm
        infrastructure:
          templateRef:
            apiVersion: moorage.dev/v1alpha1
            kind: ProxmoxMachineTemplate
            name: moorage-kubeadm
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
    - name: sshAuthorizedKeys
      required: false
      schema:
        openAPIV3Schema:
          description: Public keys of the user capi, who may use sudo.
          type: array
          minItems: 1
          items: {type: string}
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
    - name: ssh
      enabledIf: "{{ if .sshAuthorizedKeys }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/users
              valueFrom:
                template: |
                  - name: capi
                    sudo: ALL=(ALL) NOPASSWD:ALL
                    sshAuthorizedKeys: {{ toJson .sshAuthorizedKeys }}
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources:
              machineDeploymentClass:
                names: [worker]
          jsonPatches:
            - op: add
              path: /spec/template/spec/users
              valueFrom:
                template: |
                  - name: capi
                    sudo: ALL=(ALL) NOPASSWD:ALL
                    sshAuthorizedKeys: {{ toJson .sshAuthorizedKeys }}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxClusterTemplate
metadata:
  name: moorage-kubeadm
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
  name: moorage-kubeadm
spec:
  template:
    spec:
      image: {}
      nics: [{}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: moorage-kubeadm
spec:
  template:
    spec:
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
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: moorage-kubeadm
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
