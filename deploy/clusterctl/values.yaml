# The chart's values for infrastructure-components.yaml. clusterctl fills these in, and takes no empty default.
image: ${MOORAGE_IMAGE}
autoscalerImage: ${MOORAGE_AUTOSCALER_IMAGE:=registry.k8s.io/autoscaling/cluster-autoscaler}
kamaji:
  dataStore: ${MOORAGE_KAMAJI_DATASTORE:=default}
  kubernetesRegistry: ${MOORAGE_KUBERNETES_REGISTRY:=registry.k8s.io}
  konnectivityServerImage: ${MOORAGE_KONNECTIVITY_SERVER_IMAGE:=registry.k8s.io/kas-network-proxy/proxy-server}
  konnectivityAgentImage: ${MOORAGE_KONNECTIVITY_AGENT_IMAGE:=registry.k8s.io/kas-network-proxy/proxy-agent}
