# Generated from the tables in internal/apps/unhonoured.go by: go test ./internal/apps -run Policies -update
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kuberneteses.moorage.dev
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
    - name: onKubeVirt
      expression: variables.spec.?substrate.orValue("") == "kubevirt" || dyn(object).?status.?substrate.orValue("") == "kubevirt"
    - name: gap0
      expression: >-
        ((variables.spec.?addons.?gpuOperator.?enabled.orValue("") in variables.blank) ? [] : ["spec.addons.gpuOperator.enabled"]) +
        ((variables.spec.?addons.?gpuOperator.?valuesOverride.orValue("") in variables.blank) ? [] : ["spec.addons.gpuOperator.valuesOverride"]) +
        ((variables.spec.?addons.?hami.?enabled.orValue("") in variables.blank) ? [] : ["spec.addons.hami.enabled"]) +
        ((variables.spec.?addons.?hami.?valuesOverride.orValue("") in variables.blank) ? [] : ["spec.addons.hami.valuesOverride"]) +
        ((variables.spec.?addons.?monitoringAgents.?enabled.orValue("") in variables.blank) ? [] : ["spec.addons.monitoringAgents.enabled"]) +
        ((variables.spec.?addons.?monitoringAgents.?valuesOverride.orValue("") in variables.blank) ? [] : ["spec.addons.monitoringAgents.valuesOverride"]) +
        ((variables.spec.?addons.?ouroboros.?enabled.orValue("") in variables.blank) ? [] : ["spec.addons.ouroboros.enabled"]) +
        ((variables.spec.?addons.?ouroboros.?valuesOverride.orValue("") in variables.blank) ? [] : ["spec.addons.ouroboros.valuesOverride"]) +
        ((variables.spec.?addons.?velero.?enabled.orValue("") in variables.blank) ? [] : ["spec.addons.velero.enabled"]) +
        ((variables.spec.?addons.?velero.?valuesOverride.orValue("") in variables.blank) ? [] : ["spec.addons.velero.valuesOverride"]) +
        ((variables.spec.?addons.?verticalPodAutoscaler.?valuesOverride.orValue("") in variables.blank) ? [] : ["spec.addons.verticalPodAutoscaler.valuesOverride"])
    - name: gap1
      expression: >-
        ((variables.spec.?addons.?ingressNginx.?exposeMethod.orValue("") in variables.blank) || variables.spec.?addons.?ingressNginx.?exposeMethod.orValue("") == "LoadBalancer" ? [] : ["spec.addons.ingressNginx.exposeMethod"]) +
        ((variables.spec.?addons.?ingressNginx.?hosts.orValue("") in variables.blank) || variables.spec.?addons.?ingressNginx.?hosts.orValue("") == "LoadBalancer" ? [] : ["spec.addons.ingressNginx.hosts"])
    - name: gap2
      expression: >-
        ((variables.spec.?oidc.?mode.orValue("") in variables.blank) || variables.spec.?oidc.?mode.orValue("") == "None" ? [] : ["spec.oidc.mode"])
    - name: gap3
      expression: >-
        ((variables.spec.?oidc.?users.orValue("") in variables.blank) ? [] : ["spec.oidc.users"])
    - name: gap4
      expression: >-
        ((variables.spec.?oidc.?customConfig.?config.orValue("") in variables.blank) ? [] : ["spec.oidc.customConfig.config"]) +
        ((variables.spec.?oidc.?customConfig.?secretRef.?name.orValue("") in variables.blank) ? [] : ["spec.oidc.customConfig.secretRef.name"])
    - name: gap5
      expression: >-
        ((variables.spec.?oidc.?mode.orValue("") in variables.blank) ? [] : ["spec.oidc.mode"])
    - name: gap6
      expression: >-
        ((variables.spec.?controlPlane.?apiServer.?extraVolumes.orValue("") in variables.blank) ? [] : ["spec.controlPlane.apiServer.extraVolumes"]) +
        ((variables.spec.?controlPlane.?apiServer.?extraVolumeMounts.orValue("") in variables.blank) ? [] : ["spec.controlPlane.apiServer.extraVolumeMounts"])
    - name: gap7
      expression: >-
        ((variables.spec.?proxmox.?insecure.orValue("") in variables.blank) ? [] : ["spec.proxmox.insecure"])
    - name: gap8
      expression: >-
        ((variables.spec.?proxmox.?ccm.?credentialsSecretName.orValue("") in variables.blank) ? [] : ["spec.proxmox.ccm.credentialsSecretName"]) +
        ((variables.spec.?proxmox.?csi.?credentialsSecretName.orValue("") in variables.blank) ? [] : ["spec.proxmox.csi.credentialsSecretName"])
    - name: gap9
      expression: >-
        ((variables.spec.?proxmox.?ipv4Config.?gateway.orValue("") in variables.blank) || variables.spec.?proxmox.?ipv4Config.?gateway.orValue("") == 24 ? [] : ["spec.proxmox.ipv4Config.gateway"]) +
        ((variables.spec.?proxmox.?ipv4Config.?prefix.orValue("") in variables.blank) || variables.spec.?proxmox.?ipv4Config.?prefix.orValue("") == 24 ? [] : ["spec.proxmox.ipv4Config.prefix"])
    - name: gap10
      expression: >-
        ((variables.spec.?proxmox.?allowedNodes.orValue("") in variables.blank) || variables.spec.?proxmox.?allowedNodes.orValue("") == 24 ? [] : ["spec.proxmox.allowedNodes"]) +
        ((variables.spec.?proxmox.?dnsServers.orValue("") in variables.blank) || variables.spec.?proxmox.?dnsServers.orValue("") == 24 ? [] : ["spec.proxmox.dnsServers"]) +
        ((variables.spec.?proxmox.?ipv4Config.?addresses.orValue("") in variables.blank) || variables.spec.?proxmox.?ipv4Config.?addresses.orValue("") == 24 ? [] : ["spec.proxmox.ipv4Config.addresses"]) +
        ((variables.spec.?proxmox.?ipv4Config.?gateway.orValue("") in variables.blank) || variables.spec.?proxmox.?ipv4Config.?gateway.orValue("") == 24 ? [] : ["spec.proxmox.ipv4Config.gateway"]) +
        ((variables.spec.?proxmox.?ipv4Config.?prefix.orValue("") in variables.blank) || variables.spec.?proxmox.?ipv4Config.?prefix.orValue("") == 24 ? [] : ["spec.proxmox.ipv4Config.prefix"]) +
        ((variables.spec.?proxmox.?network.?name.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?name.orValue("") == 24 ? [] : ["spec.proxmox.network.name"]) +
        ((variables.spec.?proxmox.?network.?vpc.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?vpc.orValue("") == 24 ? [] : ["spec.proxmox.network.vpc"]) +
        ((variables.spec.?proxmox.?network.?subnet.orValue("") in variables.blank) || variables.spec.?proxmox.?network.?subnet.orValue("") == 24 ? [] : ["spec.proxmox.network.subnet"]) +
        ((variables.spec.?proxmox.?csi.?enabled.orValue("") in variables.blank) || variables.spec.?proxmox.?csi.?enabled.orValue("") == 24 ? [] : ["spec.proxmox.csi.enabled"]) +
        ((variables.spec.?proxmox.?csi.?storageClasses.orValue("") in variables.blank) || variables.spec.?proxmox.?csi.?storageClasses.orValue("") == 24 ? [] : ["spec.proxmox.csi.storageClasses"])
    - name: gap11
      expression: >-
        ((variables.spec.?talos.?imageFactoryURL.orValue("") in variables.blank) ? [] : ["spec.talos.imageFactoryURL"]) +
        ((variables.spec.?talos.?installerRepository.orValue("") in variables.blank) ? [] : ["spec.talos.installerRepository"])
    - name: gap12
      expression: >-
        ((variables.spec.?images.?waitForKubeconfig.orValue("") in variables.blank) ? [] : ["spec.images.waitForKubeconfig"]) +
        ((variables.spec.?images.?kubectl.orValue("") in variables.blank) ? [] : ["spec.images.kubectl"]) +
        ((variables.spec.?images.?talosCsrSigner.orValue("") in variables.blank) ? [] : ["spec.images.talosCsrSigner"])
    - name: gap13
      expression: >-
        ((variables.spec.?nodeGroups.orValue("") in variables.blank) ? [] : ["spec.nodeGroups"]) +
        ((variables.spec.?nodeHealthCheck.orValue("") in variables.blank) ? [] : ["spec.nodeHealthCheck"]) +
        ((variables.spec.?maxNodeProvisionTime.orValue("") in variables.blank) ? [] : ["spec.maxNodeProvisionTime"])
  validations:
    - expression: variables.gap0.size() == 0
      messageExpression: >-
        variables.gap0.join(", ") + " not honoured: Moorage has no such add-on"
    - expression: variables.gap1.size() == 0 || (variables.spec.?addons.?ingressNginx.?enabled.orValue("") in variables.blank)
      messageExpression: >-
        variables.gap1.join(", ") + " not honoured: ingress-nginx has a LoadBalancer Service of its own"
    - expression: variables.gap2.size() == 0 || !(variables.spec.?version.orValue("") in ["v1.31", "v1.32", "v1.33"])
      messageExpression: >-
        variables.gap2.join(", ") + " not honoured: OIDC needs version v1.34 or later"
    - expression: variables.gap3.size() == 0 || !(variables.spec.?oidc.?mode.orValue("") in ["", "None"])
      messageExpression: >-
        variables.gap3.join(", ") + " not honoured: oidc.mode is None"
    - expression: variables.gap4.size() == 0 || !(variables.spec.?oidc.?mode.orValue("") in ["", "None", "System"])
      messageExpression: >-
        variables.gap4.join(", ") + " not honoured: oidc.mode is not CustomConfig"
    - expression: variables.gap5.size() == 0 || !(variables.spec.?oidc.?mode.orValue("") in ["System"]) || variables.onKubeVirt != true
      messageExpression: >-
        variables.gap5.join(", ") + " not honoured: the issuer for System is a ProxmoxSite's"
    - expression: variables.gap6.size() == 0
      messageExpression: >-
        variables.gap6.join(", ") + " not honoured: the API server takes no files"
    - expression: variables.gap7.size() == 0
      messageExpression: >-
        variables.gap7.join(", ") + " not honoured: the operator decides whom to trust as Proxmox"
    - expression: variables.gap8.size() == 0
      messageExpression: >-
        variables.gap8.join(", ") + " not honoured: Moorage holds the tenant's token"
    - expression: variables.gap9.size() == 0 || variables.onKubeVirt != false || !(variables.spec.?proxmox.?ipv4Config.?addresses.orValue("") in variables.blank)
      messageExpression: >-
        variables.gap9.join(", ") + " not honoured: without addresses of its own the cluster uses the network's settings"
    - expression: variables.gap10.size() == 0 || variables.onKubeVirt != true
      messageExpression: >-
        variables.gap10.join(", ") + " not honoured: the substrate is kubevirt"
    - expression: variables.gap11.size() == 0
      messageExpression: >-
        variables.gap11.join(", ") + " not honoured: the operator chooses where images come from"
    - expression: variables.gap12.size() == 0
      messageExpression: >-
        variables.gap12.join(", ") + " not honoured: Moorage runs no such containers"
    - expression: variables.gap13.size() == 0
      messageExpression: >-
        variables.gap13.join(", ") + " not honoured: pools are KubernetesNodes objects"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kuberneteses.moorage.dev
spec:
  policyName: kuberneteses.moorage.dev
  validationActions: [Warn]
