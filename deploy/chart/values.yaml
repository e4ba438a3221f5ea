# Moorage's image. None is published: `moorage image push` puts it in a registry of yours, and prints its name.
# Control planes run it as a sidecar and tenants' workers as the volumes' node plugin, so they must be able to pull it.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# The API group of the kinds that tenants write. Where Cozystack is installed, it must be apps.moorage.dev.
appsGroup: apps.cozystack.io

# One leads, and the others stand by.
replicas: 2
leaseDuration: 15s
log:
  format: json
  level: 0

# No memory limit: each of up to eight Helm runs for add-ons may take 768 MiB.
resources:
  requests: {cpu: 100m, memory: 256Mi}
# Holds images between their download and their upload.
spool:
  emptyDir: {}
priorityClassName: system-cluster-critical
nodeSelector: {}
# In a cluster that manages itself, it is Moorage that removes the second taint.
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists, effect: NoSchedule}
podAnnotations: {}
# Such as HTTPS_PROXY.
env: []

kamaji:
  # Kamaji's Cluster API provider, which is given the right to set a ProxmoxCluster's endpoint.
  provider: {namespace: kamaji-system, serviceAccount: capi-kamaji-controller-manager}
  # The rest default to Kamaji's own choice. The Konnectivity images take no tag.
  dataStore: ""
  kubernetesRegistry: ""
  konnectivityServerImage: ""
  konnectivityAgentImage: ""

# Without a tag or a digest, it gets the tag for each cluster's version.
autoscalerImage: ""

kubevirt:
  # No grant limits what tenants take of this substrate.
  enabled: false
  imageFactory: ""
  chartRepository: ""

# Where egress gateways reach Moorage, at port 16998. Name it in the zone's spec.egress.managementEndpoint.
gatewayService:
  enabled: false
  type: LoadBalancer
  annotations: {}

monitoring:
  # These two need the Prometheus operator's kinds.
  podMonitor: false
  rules: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  labels: {}

# Adds the apps kinds to the roles of Cozystack's tenants.
cozystackRoles: false
