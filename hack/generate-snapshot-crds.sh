#!/bin/sh
# Generates the VolumeSnapshot CRDs that tenants' clusters get, from the types of the module version in go.mod.
set -eu
cd "$(dirname "$0")/.."

out=internal/manifests/snapshots
rm -rf "$out"
go tool controller-gen crd:maxDescLen=0 \
	paths=github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1 \
	output:crd:dir="$out"
