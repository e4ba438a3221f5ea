appsGroup: apps.moorage.dev
cozystackRoles: true
kamaji:
  provider: {namespace: cozy-cluster-api, serviceAccount: capi-kamaji-controller-manager}
monitoring: {podMonitor: true, rules: true}
