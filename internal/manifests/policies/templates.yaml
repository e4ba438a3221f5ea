# Cluster API rolls machines when a template is replaced, and would miss an edit in place.
# ClusterClass finds out whether a template differs by a dry run of such an edit, which it marks.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: immutable-templates.moorage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [moorage.dev]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [proxmoxclustertemplates, proxmoxmachinetemplates]
  variables:
    - name: topologyDryRun
      expression: >-
        has(request.dryRun) && request.dryRun && has(object.metadata.annotations) &&
        'topology.cluster.x-k8s.io/dry-run' in object.metadata.annotations
  validations:
    - expression: variables.topologyDryRun || object.spec == oldObject.spec
      messageExpression: >-
        'the spec of ' + request.kind.kind + ' ' + request.name +
        ' cannot change; create a template with a new name and refer to that'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: immutable-templates.moorage.dev
spec:
  policyName: immutable-templates.moorage.dev
  validationActions: [Deny]
