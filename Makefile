export PATH := $(CURDIR)/.tools/bin:$(PATH)
# Property tests draw the same cases every time. Set another seed, or 0 for a random one, to explore.
export RAPID_SEED ?= 1

.PHONY: build demo test tools lint generate generate-api clean

build: ## Build bin/moorage
	go build -o bin/moorage ./cmd/moorage

demo: build ## Make a cluster on a simulated Proxmox
	bin/moorage demo $(DEMO_FLAGS)

# Some tests build and run the binary, which Go's test cache does not follow.
test: tools ## Run the tests
	go test -count=1 -timeout 30m ./...

tools: .tools/installed ## Install the programs that the tests run into .tools

.tools/installed: hack/tools.sh
	hack/tools.sh
	touch "$@"

lint: tools ## Run go vet and golangci-lint
	go vet ./...
	golangci-lint run

generate: generate-api ## Regenerate everything that is generated
	hack/generate-cluster-api.sh
	hack/generate-snapshot-crds.sh

generate-api: ## Regenerate Moorage's deep copies and CRDs
	go tool controller-gen object crd paths=./api/... output:crd:dir=internal/manifests/crds

clean: ## Remove what was built and installed
	rm -rf bin .tools
