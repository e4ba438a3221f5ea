# Admission cannot tell whether Kube-OVN is installed. The condition FieldsHonoured can: see internal/apps/vpc_unhonoured.go.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: subnets.moorage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [virtualprivateclouds]
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: subnets
      expression: dyn(object.spec).?subnets.orValue([])
    - name: overlays
      expression: variables.subnets.filter(s, !has(s.proxmox)).map(s, string(s.name))
    - name: routes
      expression: >-
        dyn(object.spec).?routes.orValue([]).filter(r, !dyn(object.spec).?egress.?enabled.orValue(false) ||
        !variables.subnets.exists(s, has(s.proxmox) && cidr(s.cidr).containsIP(string(r.nextHopIP)))).map(r, string(r.cidr))
  validations:
    - expression: variables.overlays.size() == 0
      messageExpression: >-
        "spec.subnets " + variables.overlays.join(", ") + " may not be honoured: a subnet without a proxmox key needs Kube-OVN and a cidr"
    - expression: variables.routes.size() == 0
      messageExpression: >-
        "spec.routes to " + variables.routes.join(", ") + " may not be honoured: a next hop needs egress on a VLAN, or Kube-OVN on an overlay"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: subnets.moorage.dev
spec:
  policyName: subnets.moorage.dev
  validationActions: [Warn]
