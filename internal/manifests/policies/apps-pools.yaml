# Generated from the tables in internal/apps/unhonoured.go by: go test ./internal/apps -run Policies -update
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kubernetesnodeses.moorage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [kubernetesnodeses]
  matchConditions:
    - name: not-a-controller
      expression: oldObject == null || object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([])
  variables:
    - name: spec
      expression: dyn(object.spec)
    - name: blank
      expression: '[dyn(""), dyn(false), dyn([]), dyn({})]'
    - name: onKubeVirt
      expression: variables.spec.?substrate.orValue("") == "kubevirt" || dyn(object).?status.?substrate.orValue("") == "kubevirt"
    - name: gap0
      expression: >-
        ((variables.spec.?storageClass.orValue("") in variables.blank) ? [] : ["spec.storageClass"])
    - name: gap1
      expression: >-
        ((variables.spec.?podCpuLimit.orValue("") in variables.blank) ? [] : ["spec.podCpuLimit"]) +
        ((variables.spec.?podCpuRequest.orValue("") in variables.blank) ? [] : ["spec.podCpuRequest"]) +
        ((variables.spec.?logSerialConsole.orValue("") in variables.blank) ? [] : ["spec.logSerialConsole"])
    - name: gap2
      expression: >-
        ((variables.spec.?talos.?imageFactoryURL.orValue("") in variables.blank) ? [] : ["spec.talos.imageFactoryURL"]) +
        ((variables.spec.?talos.?imageFactoryCA.orValue("") in variables.blank) ? [] : ["spec.talos.imageFactoryCA"]) +
        ((variables.spec.?talos.?installerRepository.orValue("") in variables.blank) ? [] : ["spec.talos.installerRepository"]) +
        ((variables.spec.?osImage.?factory.?imageFactoryURL.orValue("") in variables.blank) ? [] : ["spec.osImage.factory.imageFactoryURL"])
    - name: gap3
      expression: >-
        ((variables.spec.?talos.?version.orValue("") in variables.blank) ? [] : ["spec.talos.version"]) +
        ((variables.spec.?talos.?schematicID.orValue("") in variables.blank) ? [] : ["spec.talos.schematicID"])
    - name: gap4
      expression: >-
        ((variables.spec.?proxmox.?templateTags.orValue("") in variables.blank) || variables.spec.?proxmox.?templateTags.orValue("") == 0 ? [] : ["spec.proxmox.templateTags"]) +
        ((variables.spec.?proxmox.?full.orValue("") in variables.blank) || variables.spec.?proxmox.?full.orValue("") == 0 ? [] : ["spec.proxmox.full"]) +
        ((variables.spec.?proxmox.?storage.orValue("") in variables.blank) || variables.spec.?proxmox.?storage.orValue("") == 0 ? [] : ["spec.proxmox.storage"]) +
        ((variables.spec.?proxmox.?pool.orValue("") in variables.blank) || variables.spec.?proxmox.?pool.orValue("") == 0 ? [] : ["spec.proxmox.pool"]) +
        ((variables.spec.?proxmox.?dnsServers.orValue("") in variables.blank) || variables.spec.?proxmox.?dnsServers.orValue("") == 0 ? [] : ["spec.proxmox.dnsServers"]) +
        ((variables.spec.?proxmox.?additionalNetworks.orValue("") in variables.blank) || variables.spec.?proxmox.?additionalNetworks.orValue("") == 0 ? [] : ["spec.proxmox.additionalNetworks"]) +
        ((variables.spec.?proxmox.?network.?name.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?name.orValue("") == 0 ? [] : ["spec.proxmox.network.name"]) +
        ((variables.spec.?proxmox.?network.?vpc.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?vpc.orValue("") == 0 ? [] : ["spec.proxmox.network.vpc"]) +
        ((variables.spec.?proxmox.?network.?subnet.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?subnet.orValue("") == 0 ? [] : ["spec.proxmox.network.subnet"]) +
        ((variables.spec.?proxmox.?network.?bridge.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?bridge.orValue("") == 0 ? [] : ["spec.proxmox.network.bridge"]) +
        ((variables.spec.?proxmox.?network.?vlan.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?vlan.orValue("") == 0 ? [] : ["spec.proxmox.network.vlan"]) +
        ((variables.spec.?proxmox.?network.?mtu.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?mtu.orValue("") == 0 ? [] : ["spec.proxmox.network.mtu"])
    - name: gap5
      expression: >-
        ((variables.spec.?images.?kubectl.orValue("") in variables.blank) ? [] : ["spec.images.kubectl"])
    - name: gap6
      expression: >-
        ((variables.spec.?sshKeys.orValue("") in variables.blank) ? [] : ["spec.sshKeys"]) +
        ((variables.spec.?workerClassName.orValue("") in variables.blank) ? [] : ["spec.workerClassName"])
    - name: gap7
      expression: >-
        ((variables.spec.?network.?name.orValue("") in variables.blank) ? [] : ["spec.network.name"]) +
        ((variables.spec.?routeTable.orValue("") in variables.blank) ? [] : ["spec.routeTable"])
  validations:
    - expression: variables.gap0.size() == 0 || variables.onKubeVirt != false
      messageExpression: >-
        variables.gap0.join(", ") + " not honoured: on Proxmox, proxmox.storage chooses where the disks are"
    - expression: variables.gap1.size() == 0 || variables.onKubeVirt != false
      messageExpression: >-
        variables.gap1.join(", ") + " not honoured: on Proxmox, a machine is no pod"
    - expression: variables.gap2.size() == 0
      messageExpression: >-
        variables.gap2.join(", ") + " not honoured: the operator chooses where images come from"
    - expression: variables.gap3.size() == 0 || (variables.spec.?proxmox.?templateTags.orValue("") in variables.blank) || variables.onKubeVirt != false
      messageExpression: >-
        variables.gap3.join(", ") + " not honoured: proxmox.templateTags chooses the image"
    - expression: variables.gap4.size() == 0 || variables.onKubeVirt != true
      messageExpression: >-
        variables.gap4.join(", ") + " not honoured: the substrate is kubevirt"
    - expression: variables.gap5.size() == 0
      messageExpression: >-
        variables.gap5.join(", ") + " not honoured: Moorage runs no such containers"
    - expression: variables.gap6.size() == 0
      messageExpression: >-
        variables.gap6.join(", ") + " not honoured: workers run Talos, which has no SSH"
    - expression: variables.gap7.size() == 0
      messageExpression: >-
        variables.gap7.join(", ") + " not honoured: a machine is on the network that proxmox.network chooses, or on KubeVirt on the pod network"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kubernetesnodeses.moorage.dev
spec:
  policyName: kubernetesnodeses.moorage.dev
  validationActions: [Warn]
