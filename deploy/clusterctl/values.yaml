# The chart's values for infrastructure-components.yaml. clusterctl fills these in when it installs the provider.
image: ${MOORAGE_IMAGE}
autoscalerImage: ${MOORAGE_AUTOSCALER_IMAGE:=}
kamaji:
  dataStore: ${MOORAGE_KAMAJI_DATASTORE:=}
  kubernetesRegistry: ${MOORAGE_KUBERNETES_REGISTRY:=}
  konnectivityServerImage: ${MOORAGE_KONNECTIVITY_SERVER_IMAGE:=}
  konnectivityAgentImage: ${MOORAGE_KONNECTIVITY_AGENT_IMAGE:=}
