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
    - name: gap0
      expression: >-
        ((variables.spec.?maxReplicas.orValue("") in variables.blank) || variables.spec.?maxReplicas.orValue("") == variables.spec.?minReplicas.orValue("") ? [] : ["spec.maxReplicas"]) +
        ((variables.spec.?maxNodeProvisionTime.orValue("") in variables.blank) || variables.spec.?maxNodeProvisionTime.orValue("") == variables.spec.?minReplicas.orValue("") ? [] : ["spec.maxNodeProvisionTime"])
    - name: gap1
      expression: >-
        ((variables.spec.?storageClass.orValue("") in variables.blank) ? [] : ["spec.storageClass"])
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
        ((variables.spec.?images.?kubectl.orValue("") in variables.blank) ? [] : ["spec.images.kubectl"])
    - name: gap5
      expression: >-
        ((variables.spec.?sshKeys.orValue("") in variables.blank) ? [] : ["spec.sshKeys"]) +
        ((variables.spec.?workerClassName.orValue("") in variables.blank) ? [] : ["spec.workerClassName"])
    - name: gap6
      expression: >-
        ((variables.spec.?network.?name.orValue("") in variables.blank) ? [] : ["spec.network.name"]) +
        ((variables.spec.?routeTable.orValue("") in variables.blank) ? [] : ["spec.routeTable"])
  validations:
    - expression: variables.gap0.size() == 0
      messageExpression: >-
        variables.gap0.join(", ") + " not honoured: there is no autoscaler yet, so the pool runs minReplicas machines"
    - expression: variables.gap1.size() == 0
      messageExpression: >-
        variables.gap1.join(", ") + " not honoured: proxmox.storage chooses where the disks are"
    - expression: variables.gap2.size() == 0
      messageExpression: >-
        variables.gap2.join(", ") + " not honoured: the operator chooses where images come from"
    - expression: variables.gap3.size() == 0 || (variables.spec.?proxmox.?templateTags.orValue("") in variables.blank)
      messageExpression: >-
        variables.gap3.join(", ") + " not honoured: proxmox.templateTags chooses the image"
    - expression: variables.gap4.size() == 0
      messageExpression: >-
        variables.gap4.join(", ") + " not honoured: Moorage runs no such containers"
    - expression: variables.gap5.size() == 0
      messageExpression: >-
        variables.gap5.join(", ") + " not honoured: workers run Talos, which has no SSH"
    - expression: variables.gap6.size() == 0
      messageExpression: >-
        variables.gap6.join(", ") + " not honoured: proxmox.network chooses the network"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kubernetesnodeses.moorage.dev
spec:
  policyName: kubernetesnodeses.moorage.dev
  validationActions: [Warn]
