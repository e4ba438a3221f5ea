#!/bin/sh
# Generates Cluster API's CRDs and webhook configurations from the types of the module version in go.mod.
# They are committed so that a plain `go install` works. Descriptions are left out: they are two thirds of the size.
set -eu
cd "$(dirname "$0")/.."

module=sigs.k8s.io/cluster-api
out=internal/manifests/clusterapi/core
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The addons group is left out, because the embedded plane does not run its controllers.
go tool controller-gen crd:maxDescLen=0 webhook \
	paths="$module/api/core/..." \
	paths="$module/api/ipam/..." \
	paths="$module/api/runtime/..." \
	paths="$module/core/webhooks/admission" \
	output:crd:dir="$work/crds" \
	output:webhook:dir="$work"

rm -rf "$out"
mkdir -p "$out"
mv "$work/crds" "$out/crds"
mv "$work/manifests.yaml" "$out/webhooks.yaml"
