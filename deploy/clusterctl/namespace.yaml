apiVersion: v1
kind: Namespace
metadata:
  name: moorage-system
