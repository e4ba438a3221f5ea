# Moorage binds this role in each tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: moorage:tenant
rules:
  - apiGroups: [apps.cozystack.io]
    resources: [kuberneteses, kubernetesnodeses, virtualprivateclouds]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [moorage.dev]
    resources: [proxmoxinstances]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Controllers act on some metadata: without its finalizer, or marked as moved, a cluster would go and leave its VMs.
# Whoever may write an object's status is a controller or the operator.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tenant-metadata.moorage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [kuberneteses, kubernetesnodeses, virtualprivateclouds]
      - apiGroups: [moorage.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [proxmoxinstances]
  matchConditions:
    - name: a-tenant
      expression: "!authorizer.requestResource.subresource('status').check('patch').allowed()"
  variables:
    - name: now
      expression: "dyn(object != null ? object.metadata : oldObject.metadata)"
    - name: before
      expression: "oldObject != null ? dyn(oldObject.metadata) : dyn({})"
    - name: reserved
      expression: "'^([^/]*[.])?(moorage[.]dev|cluster[.]x-k8s[.]io)(/|$)'"
    - name: changedKeys
      expression: >-
        [
          [variables.now.?labels.orValue({}), variables.before.?labels.orValue({})],
          [variables.before.?labels.orValue({}), variables.now.?labels.orValue({})],
          [variables.now.?annotations.orValue({}), variables.before.?annotations.orValue({})],
          [variables.before.?annotations.orValue({}), variables.now.?annotations.orValue({})]
        ].map(pair, pair[0].filter(key, key.matches(variables.reserved) && !(key in pair[1] && pair[0][key] == pair[1][key])))
        .filter(keys, keys.size() > 0)
  validations:
    - expression: variables.changedKeys.size() == 0
      messageExpression: >-
        'metadata: the label or annotation ' + string(variables.changedKeys[0][0]) + ' is reserved; leave it as it is, or ask the operator'
    - expression: >-
        oldObject == null ? variables.now.?finalizers.orValue([]).all(f, f == 'moorage.dev/cleanup') :
        variables.now.?finalizers.orValue([]) == variables.before.?finalizers.orValue([])
      message: "metadata.finalizers: a tenant cannot change them; apply or patch the object in place of replacing it"
    - expression: variables.now.?ownerReferences.orValue([]) == variables.before.?ownerReferences.orValue([])
      message: "metadata.ownerReferences: a tenant cannot change them; leave them as they are"
    - expression: >-
        request.operation != 'DELETE' ||
        (request.options.?propagationPolicy.orValue('') != 'Orphan' && request.options.?orphanDependents.orValue(false) != true)
      message: "a tenant cannot orphan what Moorage made for this object; delete it without --cascade=orphan"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tenant-metadata.moorage.dev
spec:
  policyName: tenant-metadata.moorage.dev
  validationActions: [Deny]
