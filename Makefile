.PHONY: generate
generate: ## Regenerate deep copies and CRDs
	go tool controller-gen object crd paths=./api/... output:crd:dir=internal/manifests/crds
