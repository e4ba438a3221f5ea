.PHONY: generate generate-api
generate: generate-api ## Regenerate everything that is generated
	hack/generate-cluster-api.sh

generate-api: ## Regenerate Moorage's deep copies and CRDs
	go tool controller-gen object crd paths=./api/... output:crd:dir=internal/manifests/crds
