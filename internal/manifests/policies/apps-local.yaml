# Generated from the tables in internal/apps/unhonoured.go by: go test ./internal/apps -run Policies -update
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels: {moorage.dev/only-for: up}
  name: local.kuberneteses.moorage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [kuberneteses]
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
        ((variables.spec.?controlPlane.?replicas.orValue("") in variables.blank) || variables.spec.?controlPlane.?replicas.orValue("") == 1 ? [] : ["spec.controlPlane.replicas"])
    - name: gap1
      expression: >-
        ((variables.spec.?controlPlane.?apiServer.?resources.?cpu.orValue("") in variables.blank) ? [] : ["spec.controlPlane.apiServer.resources.cpu"]) +
        ((variables.spec.?controlPlane.?apiServer.?resources.?memory.orValue("") in variables.blank) ? [] : ["spec.controlPlane.apiServer.resources.memory"]) +
        ((variables.spec.?controlPlane.?apiServer.?resourcesPreset.orValue("") in variables.blank) ? [] : ["spec.controlPlane.apiServer.resourcesPreset"]) +
        ((variables.spec.?controlPlane.?controllerManager.?resources.?cpu.orValue("") in variables.blank) ? [] : ["spec.controlPlane.controllerManager.resources.cpu"]) +
        ((variables.spec.?controlPlane.?controllerManager.?resources.?memory.orValue("") in variables.blank) ? [] : ["spec.controlPlane.controllerManager.resources.memory"]) +
        ((variables.spec.?controlPlane.?controllerManager.?resourcesPreset.orValue("") in variables.blank) ? [] : ["spec.controlPlane.controllerManager.resourcesPreset"]) +
        ((variables.spec.?controlPlane.?scheduler.?resources.?cpu.orValue("") in variables.blank) ? [] : ["spec.controlPlane.scheduler.resources.cpu"]) +
        ((variables.spec.?controlPlane.?scheduler.?resources.?memory.orValue("") in variables.blank) ? [] : ["spec.controlPlane.scheduler.resources.memory"]) +
        ((variables.spec.?controlPlane.?scheduler.?resourcesPreset.orValue("") in variables.blank) ? [] : ["spec.controlPlane.scheduler.resourcesPreset"]) +
        ((variables.spec.?controlPlane.?konnectivity.?server.?resources.?cpu.orValue("") in variables.blank) ? [] : ["spec.controlPlane.konnectivity.server.resources.cpu"]) +
        ((variables.spec.?controlPlane.?konnectivity.?server.?resources.?memory.orValue("") in variables.blank) ? [] : ["spec.controlPlane.konnectivity.server.resources.memory"]) +
        ((variables.spec.?controlPlane.?konnectivity.?server.?resourcesPreset.orValue("") in variables.blank) ? [] : ["spec.controlPlane.konnectivity.server.resourcesPreset"])
  validations:
    - expression: variables.gap0.size() == 0
      messageExpression: >-
        variables.gap0.join(", ") + " not honoured: the control plane runs once"
    - expression: variables.gap1.size() == 0
      messageExpression: >-
        variables.gap1.join(", ") + " not honoured: the control plane runs as processes without limits"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels: {moorage.dev/only-for: up}
  name: local.kuberneteses.moorage.dev
spec:
  policyName: local.kuberneteses.moorage.dev
  validationActions: [Warn]
---
# Generated from the tables in internal/apps/unhonoured.go by: go test ./internal/apps -run Policies -update
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels: {moorage.dev/only-for: up}
  name: local.kubernetesnodeses.moorage.dev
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
  validations:
    - expression: variables.gap0.size() == 0
      messageExpression: >-
        variables.gap0.join(", ") + " not honoured: moorage up runs no autoscaler, so the pool grows only when its MachineDeployment is scaled"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels: {moorage.dev/only-for: up}
  name: local.kubernetesnodeses.moorage.dev
spec:
  policyName: local.kubernetesnodeses.moorage.dev
  validationActions: [Warn]
