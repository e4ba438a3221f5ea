# Moorage as a Cozystack package. It needs a Cozystack with Cluster API 1.11 or later, and refuses to install on another.
# Push the folder packages/ beside this file as a Flux artifact, then replace the two addresses at registry.example.net.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: moorage
  namespace: cozy-system
spec:
  url: oci://registry.example.net/moorage-packages
  ref: {tag: latest}
  interval: 10m
---
apiVersion: cozystack.io/v1alpha1
kind: PackageSource
metadata:
  name: moorage.manager
  annotations:
    operator.cozystack.io/skip-cozystack-values: "true"
spec:
  sourceRef: {kind: OCIRepository, name: moorage, namespace: cozy-system, path: /}
  variants:
    - name: default
      dependsOn:
        - cozystack.networking
        - cozystack.capi-provider-core
        - cozystack.capi-provider-cp-kamaji
        - cozystack.prometheus-operator-crds
      components:
        - name: moorage
          path: moorage
          valuesFiles: [values.yaml, values-cozystack.yaml]
          install: {releaseName: moorage, namespace: moorage-system}
---
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata:
  name: moorage.manager
spec:
  variant: default
  components:
    moorage:
      values:
        image: registry.example.net/moorage:latest
        # Kamaji's DataStore for the control planes. In Cozystack each tenant with `etcd: true` has one, named as its namespace.
        kamaji: {dataStore: tenant-root}
