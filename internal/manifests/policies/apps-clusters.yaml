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
    - name: gap0
      expression: >-
        ((variables.spec.?addons.?certManager.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?certManager.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.certManager.enabled"]) +
        ((variables.spec.?addons.?gatewayAPI.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?gatewayAPI.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.gatewayAPI.enabled"]) +
        ((variables.spec.?addons.?gpuOperator.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?gpuOperator.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.gpuOperator.enabled"]) +
        ((variables.spec.?addons.?hami.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?hami.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.hami.enabled"]) +
        ((variables.spec.?addons.?ingressNginx.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?ingressNginx.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.ingressNginx.enabled"]) +
        ((variables.spec.?addons.?monitoringAgents.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?monitoringAgents.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.monitoringAgents.enabled"]) +
        ((variables.spec.?addons.?ouroboros.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?ouroboros.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.ouroboros.enabled"]) +
        ((variables.spec.?addons.?velero.?enabled.orValue("") in variables.blank) || variables.spec.?addons.?velero.?enabled.orValue("") == "Proxied" ? [] : ["spec.addons.velero.enabled"]) +
        ((variables.spec.?addons.?certManager.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?certManager.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.certManager.valuesOverride"]) +
        ((variables.spec.?addons.?gpuOperator.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?gpuOperator.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.gpuOperator.valuesOverride"]) +
        ((variables.spec.?addons.?hami.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?hami.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.hami.valuesOverride"]) +
        ((variables.spec.?addons.?ingressNginx.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?ingressNginx.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.ingressNginx.valuesOverride"]) +
        ((variables.spec.?addons.?monitoringAgents.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?monitoringAgents.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.monitoringAgents.valuesOverride"]) +
        ((variables.spec.?addons.?ouroboros.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?ouroboros.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.ouroboros.valuesOverride"]) +
        ((variables.spec.?addons.?velero.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?velero.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.velero.valuesOverride"]) +
        ((variables.spec.?addons.?verticalPodAutoscaler.?valuesOverride.orValue("") in variables.blank) || variables.spec.?addons.?verticalPodAutoscaler.?valuesOverride.orValue("") == "Proxied" ? [] : ["spec.addons.verticalPodAutoscaler.valuesOverride"]) +
        ((variables.spec.?addons.?ingressNginx.?exposeMethod.orValue("") in variables.blank) || variables.spec.?addons.?ingressNginx.?exposeMethod.orValue("") == "Proxied" ? [] : ["spec.addons.ingressNginx.exposeMethod"]) +
        ((variables.spec.?addons.?ingressNginx.?hosts.orValue("") in variables.blank) || variables.spec.?addons.?ingressNginx.?hosts.orValue("") == "Proxied" ? [] : ["spec.addons.ingressNginx.hosts"])
    - name: gap1
      expression: >-
        ((variables.spec.?oidc.?mode.orValue("") in variables.blank) || variables.spec.?oidc.?mode.orValue("") == "None" ? [] : ["spec.oidc.mode"]) +
        ((variables.spec.?oidc.?users.orValue("") in variables.blank) || variables.spec.?oidc.?users.orValue("") == "None" ? [] : ["spec.oidc.users"]) +
        ((variables.spec.?oidc.?customConfig.?config.orValue("") in variables.blank) || variables.spec.?oidc.?customConfig.?config.orValue("") == "None" ? [] : ["spec.oidc.customConfig.config"]) +
        ((variables.spec.?oidc.?customConfig.?secretRef.?name.orValue("") in variables.blank) || variables.spec.?oidc.?customConfig.?secretRef.?name.orValue("") == "None" ? [] : ["spec.oidc.customConfig.secretRef.name"])
    - name: gap2
      expression: >-
        ((variables.spec.?controlPlane.?replicas.orValue("") in variables.blank) || variables.spec.?controlPlane.?replicas.orValue("") == 1 ? [] : ["spec.controlPlane.replicas"])
    - name: gap3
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
    - name: gap4
      expression: >-
        ((variables.spec.?controlPlane.?apiServer.?extraVolumes.orValue("") in variables.blank) ? [] : ["spec.controlPlane.apiServer.extraVolumes"]) +
        ((variables.spec.?controlPlane.?apiServer.?extraVolumeMounts.orValue("") in variables.blank) ? [] : ["spec.controlPlane.apiServer.extraVolumeMounts"])
    - name: gap5
      expression: >-
        ((variables.spec.?proxmox.?insecure.orValue("") in variables.blank) ? [] : ["spec.proxmox.insecure"])
    - name: gap6
      expression: >-
        ((variables.spec.?proxmox.?ipv4Config.?gateway.orValue("") in variables.blank) || variables.spec.?proxmox.?ipv4Config.?gateway.orValue("") == 24 ? [] : ["spec.proxmox.ipv4Config.gateway"]) +
        ((variables.spec.?proxmox.?ipv4Config.?prefix.orValue("") in variables.blank) || variables.spec.?proxmox.?ipv4Config.?prefix.orValue("") == 24 ? [] : ["spec.proxmox.ipv4Config.prefix"])
    - name: gap7
      expression: >-
        ((variables.spec.?talos.?imageFactoryURL.orValue("") in variables.blank) ? [] : ["spec.talos.imageFactoryURL"]) +
        ((variables.spec.?talos.?installerRepository.orValue("") in variables.blank) ? [] : ["spec.talos.installerRepository"])
    - name: gap8
      expression: >-
        ((variables.spec.?images.?waitForKubeconfig.orValue("") in variables.blank) ? [] : ["spec.images.waitForKubeconfig"]) +
        ((variables.spec.?images.?kubectl.orValue("") in variables.blank) ? [] : ["spec.images.kubectl"]) +
        ((variables.spec.?images.?talosCsrSigner.orValue("") in variables.blank) ? [] : ["spec.images.talosCsrSigner"])
    - name: gap9
      expression: >-
        ((variables.spec.?nodeGroups.orValue("") in variables.blank) ? [] : ["spec.nodeGroups"]) +
        ((variables.spec.?nodeHealthCheck.orValue("") in variables.blank) ? [] : ["spec.nodeHealthCheck"]) +
        ((variables.spec.?maxNodeProvisionTime.orValue("") in variables.blank) ? [] : ["spec.maxNodeProvisionTime"])
  validations:
    - expression: variables.gap0.size() == 0
      messageExpression: >-
        variables.gap0.join(", ") + " not honoured: the only add-ons so far are cilium, coredns and metricsServer"
    - expression: variables.gap1.size() == 0
      messageExpression: >-
        variables.gap1.join(", ") + " not honoured: OIDC is not available yet"
    - expression: variables.gap2.size() == 0
      messageExpression: >-
        variables.gap2.join(", ") + " not honoured: the control plane runs once"
    - expression: variables.gap3.size() == 0
      messageExpression: >-
        variables.gap3.join(", ") + " not honoured: the control plane runs as processes without limits"
    - expression: variables.gap4.size() == 0
      messageExpression: >-
        variables.gap4.join(", ") + " not honoured: the API server takes no files"
    - expression: variables.gap5.size() == 0
      messageExpression: >-
        variables.gap5.join(", ") + " not honoured: the operator decides whom to trust as Proxmox"
    - expression: variables.gap6.size() == 0 || !(variables.spec.?proxmox.?ipv4Config.?addresses.orValue("") in variables.blank)
      messageExpression: >-
        variables.gap6.join(", ") + " not honoured: without addresses of its own the cluster uses the network's settings"
    - expression: variables.gap7.size() == 0
      messageExpression: >-
        variables.gap7.join(", ") + " not honoured: the operator chooses where images come from"
    - expression: variables.gap8.size() == 0
      messageExpression: >-
        variables.gap8.join(", ") + " not honoured: Moorage runs no such containers"
    - expression: variables.gap9.size() == 0
      messageExpression: >-
        variables.gap9.join(", ") + " not honoured: pools are KubernetesNodes objects"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kuberneteses.moorage.dev
spec:
  policyName: kuberneteses.moorage.dev
  validationActions: [Warn]
