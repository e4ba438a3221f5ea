#!/bin/sh
# Generates Cluster API's CRDs and webhook configurations from the types of the module version in go.mod.
# They are committed so that a plain `go install` works. Descriptions are left out: they are two thirds of the size.
set -eu
cd "$(dirname "$0")/.."

module=sigs.k8s.io/cluster-api
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# generate PROVIDER PACKAGE...
generate() {
	made=$work/$1 out=internal/manifests/clusterapi/$1
	shift
	for package; do
		set -- "$@" "paths=$module/$package"
		shift
	done
	go tool controller-gen crd:maxDescLen=0 webhook "$@" output:crd:dir="$made/crds" output:webhook:dir="$made"
	rm -rf "$out"
	mkdir -p "$out"
	mv "$made/crds" "$out/crds"
	mv "$made/manifests.yaml" "$out/webhooks.yaml"
}

# The addons group is left out, because the embedded plane does not run its controllers.
generate core api/core/... api/ipam/... api/runtime/... core/webhooks/admission
generate bootstrap-kubeadm api/bootstrap/kubeadm/... bootstrap/kubeadm/webhooks/admission
generate control-plane-kubeadm api/controlplane/kubeadm/... controlplane/kubeadm/webhooks/admission
