GOLANGCI_VERSION := 2.15.0
GOLANGCI_OWN := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
# The one on PATH will do if it is the pinned version.
GOLANGCI := $(if $(filter $(GOLANGCI_VERSION) v$(GOLANGCI_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,$(GOLANGCI_OWN))
SHELL_SCRIPTS := scripts/lab .ci/run $(wildcard scripts/*.sh scripts/*/*.sh)

.PHONY: build test test-full lint

build:
	go build -o bin/ ./cmd/...

# Needs only Go.
test:
	go test ./...

# Also needs a JDK 17, and Maven unless `lab broker install` has been run.
test-full:
	go test -tags full -timeout 30m ./...

lint: $(filter $(GOLANGCI_OWN),$(GOLANGCI))
	$(GOLANGCI) run --build-tags full
	go vet -tags full ./...
	GOOS=windows go vet -tags full ./...
	GOOS=darwin go vet -tags full ./...
	shellcheck $(SHELL_SCRIPTS)

$(GOLANGCI_OWN):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
