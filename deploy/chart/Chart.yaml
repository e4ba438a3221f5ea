apiVersion: v2
name: moorage
description: Multi-tenant Kubernetes on Proxmox VE. It needs Cluster API 1.11 or later.
type: application
# `make dist` sets both.
version: 0.0.0-dev
appVersion: v0.0.0-dev
# ValidatingAdmissionPolicy and the CEL in the CRDs.
kubeVersion: ">=1.32.0-0"
keywords: [proxmox, cluster-api, multi-tenancy]
