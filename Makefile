export PATH := $(CURDIR)/.tools/bin:$(PATH):$(CURDIR)/.tools/previous/bin:$(CURDIR)/.tools/ansible/bin
# Property tests draw the same cases every time. Set another seed, or 0 for a random one, to explore.
export RAPID_SEED ?= 1
# The linter's cache holds paths, so one shared with another checkout reports that checkout's findings.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint

.PHONY: build dist install-provider demo test e2e e2e-qemu modules tools lint generate generate-api clean

build: ## Build bin/moorage
	go build -o bin/moorage ./cmd/moorage

dist: tools ## Build a release into dist/; hack/dist.sh lists the variables
	hack/dist.sh

install-provider: ## Install the Terraform provider where Terraform and OpenTofu look for it
	GOBIN="$$HOME/.terraform.d/plugins/moorage.dev/moorage/moorage/0.1.0/$$(go env GOOS)_$$(go env GOARCH)" go install ./cmd/terraform-provider-moorage

demo: build ## Make a cluster on a simulated Proxmox
	bin/moorage demo $(DEMO_FLAGS)

# Some tests build and run the binary, which Go's test cache does not follow. Many wait, so three packages run at
# once, and the longest start first. Vetting is left to `make lint`.
test: tools ## Run the tests
	go test -vet=off -count=1 -p 3 -timeout 30m ./test/... ./...

e2e: tools modules ## Run real kubelets as the simulator's guests; needs root
	MOORAGE_E2E=namespaces go test -vet=off -count=1 -timeout 25m -v ./test/e2e

e2e-qemu: tools modules .cache/qemu/root.raw ## Boot a guest in QEMU, with real cloud-init; needs root
	MOORAGE_E2E=qemu go test -count=1 -timeout 40m -v ./test/e2e

# The end-to-end tests build the binary where there is no network.
modules:
	go list -deps ./cmd/... sigs.k8s.io/cluster-api/core >/dev/null

.cache/qemu/root.raw: hack/qemu-root.sh .tools/installed
	hack/qemu-root.sh "$(CURDIR)/$(@D)"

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
	go test ./internal/terraform -run Docs -update
	go test ./test/manual -run Generated -update

generate-api: ## Regenerate Moorage's deep copies and CRDs
	go tool controller-gen object crd paths=./api/... output:crd:dir=internal/manifests/crds

clean: ## Remove what was built and installed
	rm -rf bin dist .tools .cache
