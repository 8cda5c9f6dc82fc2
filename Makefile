GOLANGCI_VERSION := 2.15.0
BIOME_VERSION := 2.6.11
GOLANGCI_OWN := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
# The one on PATH will do if it is the pinned version.
GOLANGCI := $(if $(filter $(GOLANGCI_VERSION) v$(GOLANGCI_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,$(GOLANGCI_OWN))
SHELL_SCRIPTS := scripts/lab .ci/run $(wildcard scripts/*.sh scripts/*/*.sh)
CLIENTS := internal/e2e/testdata/clients

.PHONY: build docs training dist test test-full race soak bench lint

build:
	go build -o bin/ ./cmd/...

# bin/lab-training is the lab with your exercises/, as `lab --training` builds it.
training:
	go build -o bin/ ./cmd/lab-training

# The student ZIPs, in dist/. For fewer than all six: `make dist PLATFORMS=linux/amd64,windows/amd64`.
dist:
	go run ./tools/dist -platforms "$(PLATFORMS)"

docs:
	go test ./internal/cli -run Reference -update

# Most tests wait on a broker's delays, so more of them than cores can run at once.
TEST_FLAGS := -parallel 6 -timeout 45m

# Needs only Go.
test:
	go test $(TEST_FLAGS) ./...

# Also needs a JDK 17, Debian's python3-stomp and ruby-stomp, npm, Chromium, unzip, Wine, MinGW, and Maven unless `lab broker install` has been run.
test-full: $(CLIENTS)/node_modules
	go test $(TEST_FLAGS) -tags full ./...

$(CLIENTS)/node_modules: $(CLIENTS)/package-lock.json
	cd $(CLIENTS) && npm ci --ignore-scripts --no-audit --no-fund

# The end-to-end tests that work the broker, the session and the guide hardest. They build lab with the detector too.
RACE_TESTS := Conformance|GoStomp|Guide|Picture|FaultAtEveryFrame|EachMode|Batch|AckTimeout|Interrupt|HeartBeats|Doubt|LifeCycle|AtOnce

# Needs a C compiler.
race:
	go test -race ./internal/broker/... ./internal/stomp ./internal/messaging/... ./internal/shop/ledger ./internal/teach/guide/...
	go test -race $(TEST_FLAGS) ./internal/e2e -run '$(RACE_TESTS)'

# Kills the built-in broker under load. Vary it with `make soak ROUNDS=50 SEED=2`.
ROUNDS := 500
SEED := 1
soak:
	go test ./internal/e2e -count=1 -v -timeout 0 -run '^TestAKilledBrokerKeepsItsPromises$$' -kill.rounds=$(ROUNDS) -kill.seed=$(SEED)

# Both engines side by side; it needs Java, and a quiet machine. For the flags: `make bench BENCH=-h`.
bench:
	@go run ./tools/bench $(BENCH)

lint: $(filter $(GOLANGCI_OWN),$(GOLANGCI))
	$(GOLANGCI) run --build-tags full
	go vet -tags full ./...
	GOOS=windows go vet -tags full ./...
	GOOS=darwin go vet -tags full ./...
	shellcheck $(SHELL_SCRIPTS)
	flake8 --extend-exclude node_modules internal/e2e/testdata
	rubocop --cache false $(CLIENTS)/*.rb
	npx --yes @biomejs/biome@$(BIOME_VERSION) lint --error-on-warnings internal/teach/guide/static/*.js $(CLIENTS)/*.js

$(GOLANGCI_OWN):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
