# Generated from the tables in internal/apps/vpc_unhonoured.go by: go test ./internal/apps -run Policies -update
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: virtualprivateclouds.moorage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [virtualprivateclouds]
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
        ((variables.spec.?peers.orValue("") in variables.blank) ? [] : ["spec.peers"])
    - name: gap1
      expression: >-
        ((variables.spec.?egress.?internalCidr.orValue("") in variables.blank) ? [] : ["spec.egress.internalCidr"])
  validations:
    - expression: variables.gap0.size() == 0
      messageExpression: >-
        variables.gap0.join(", ") + " not honoured: nothing is routed between VPCs"
    - expression: variables.gap1.size() == 0
      messageExpression: >-
        variables.gap1.join(", ") + " not honoured: gateways take their addresses from the subnets themselves"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: virtualprivateclouds.moorage.dev
spec:
  policyName: virtualprivateclouds.moorage.dev
  validationActions: [Warn]
