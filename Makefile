GOLANGCI_VERSION := 2.15.0
BIOME_VERSION := 2.6.11
MYPY_VERSION := 1.18.2
GOLANGCI_OWN := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
# The one on PATH will do if it is the pinned version.
GOLANGCI := $(if $(filter $(GOLANGCI_VERSION) v$(GOLANGCI_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,$(GOLANGCI_OWN))
SHELL_SCRIPTS := scripts/lab .ci/run $(wildcard scripts/*.sh scripts/*/*.sh examples/*/*.sh)
CLIENTS := internal/e2e/testdata/clients
TEMPLATE := internal/teach/course/template
MAVEN_PROJECTS := $(dir $(wildcard exercises/*/*/pom.xml solutions/*/*/pom.xml examples/*/pom.xml internal/station/xa/worker/pom.xml \
	$(TEMPLATE)/java/*/*/*/pom.xml))
PYTHON_PROJECTS := $(dir $(wildcard exercises/python/*/worker.py solutions/python/*/worker.py $(TEMPLATE)/python/*/*/worker.py))
NODE_PROJECTS := $(dir $(wildcard exercises/node/*/worker.js solutions/node/*/worker.js))
# Not -q, which would hide what Checkstyle found.
MVN := MAVEN_OPTS="$$MAVEN_OPTS -XX:TieredStopAtLevel=1" mvn -B -Dorg.slf4j.simpleLogger.defaultLogLevel=warn
BIOME := npx --yes @biomejs/biome@$(BIOME_VERSION) lint --error-on-warnings

.PHONY: build docs training dist test test-full test-rest release-check race soak bench lint lint-go lint-scripts lint-java lint-python lint-node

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
TEST_FLAGS := -parallel 5 -timeout 45m
# The slower tests keep JVMs busy, and a starved worker looks stuck to the check. So one package runs at a time.
FULL_TEST_FLAGS := -p 1 -parallel 4 -timeout 2h
# Go starts packages in the order given. With the slowest first, no core idles at the end.
SLOWEST := $(addprefix ./internal/e2e/,course crashtest queuetool brokers)
# The packages that have more tests under -tags full.
FULL_PACKAGES = $(filter-out ./internal/e2e/release,$(sort $(patsubst %/,./%,$(dir \
	$(shell grep -rlE --include='*_test.go' '^//go:build.*\bfull\b' cmd internal scripts tools)))))

# Needs only Go.
test:
	go test $(TEST_FLAGS) $(SLOWEST) ./...

# Also needs a JDK 17, Debian's postgresql, rabbitmq-server, python3-pika, python3-psycopg2, python3-stomp,
# python3-venv and ruby-stomp, and npm, Chromium, unzip and Maven.
test-full: $(CLIENTS)/node_modules
	go test $(FULL_TEST_FLAGS) -tags full ./...

# What test-full adds to test: a test of each engine that `make test` has run is left to Artemis.
test-rest: $(CLIENTS)/node_modules
	ACKLAB_TESTS_PASSED="$$(go test -list . ./internal/e2e/...)" \
		go test $(FULL_TEST_FLAGS) -tags full $(FULL_PACKAGES)

# What is too slow for every change: the six bundles, Wine, qemu, the range of Artemis releases, the mutants,
# and the repetitions that the other end-to-end tests leave to it.
# Beyond test-full it needs Debian's wine, wine64, gcc-mingw-w64-x86-64-win32 and qemu-user.
release-check: dist $(CLIENTS)/node_modules
	cd dist && sha256sum --check --strict SHA256SUMS && test "$$(wc -l <SHA256SUMS)" -eq 6
	go test $(FULL_TEST_FLAGS) -tags full,release ./internal/e2e/release
	go test $(FULL_TEST_FLAGS) -tags full,release $(filter ./internal/e2e/%,$(FULL_PACKAGES))

$(CLIENTS)/node_modules: $(CLIENTS)/package-lock.json
	cd $(CLIENTS) && npm ci --ignore-scripts --no-audit --no-fund

# The end-to-end tests that work the broker, the session and the guide hardest. They build lab with the detector too.
RACE_TESTS := Conformance|GoStomp|Guide|Picture|FaultAtEveryFrame|EachMode|Batch|AckTimeout|Interrupt|HeartBeats|Doubt|LifeCycle|AtOnce

# Needs a C compiler.
race:
	go test -race ./internal/broker/... ./internal/stomp ./internal/messaging/... ./internal/driver/... ./internal/queuetool ./internal/shop/ledger ./internal/teach/guide/...
	go test -race $(TEST_FLAGS) ./internal/e2e/brokers ./internal/e2e/course ./internal/e2e/queuetool -run '$(RACE_TESTS)'

# Kills the built-in broker under load. Vary it with `make soak ROUNDS=50 SEED=2`.
ROUNDS := 500
SEED := 1
soak:
	go test ./internal/e2e/brokers -count=1 -v -timeout 0 -run '^TestAKilledBrokerKeepsItsPromises$$' -kill.rounds=$(ROUNDS) -kill.seed=$(SEED)

# Both engines side by side; it needs Java, and a quiet machine. For the flags: `make bench BENCH=-h`.
bench:
	@go run ./tools/bench $(BENCH)

# Its parts are independent, so `make -j2 lint` is quicker.
lint: lint-java lint-go lint-python lint-node lint-scripts

# With -trimpath, as in dist, which then finds those two systems compiled.
lint-go: $(filter $(GOLANGCI_OWN),$(GOLANGCI))
	$(GOLANGCI) run --build-tags full,release
	go vet -tags full,release ./...
	GOOS=windows go vet -trimpath -tags full,release ./...
	GOOS=darwin go vet -trimpath -tags full,release ./...

lint-scripts:
	shellcheck $(SHELL_SCRIPTS)
	flake8 --extend-exclude node_modules internal/e2e/testdata
	rubocop --cache false $(CLIENTS)/*.rb

# Checkstyle, and javac's warnings as errors. Classes left by another build would hide those.
lint-java:
	for project in $(MAVEN_PROJECTS); do \
		(cd $$project && rm -rf target && $(MVN) -Plint compile) || exit 1; \
	done
	cd internal/e2e/testdata && $(MVN) checkstyle:check

# mypy reads the types of the pinned packages, so it runs among them.
lint-python: .tools/python/bin/mypy
	flake8 $(addsuffix worker.py,$(PYTHON_PROJECTS))
	for project in $(PYTHON_PROJECTS); do \
		.tools/python/bin/pip install --quiet --requirement $$project/requirements.txt && \
		(cd $$project && "$(CURDIR)/$<" --strict --cache-dir "$(CURDIR)/.tools/mypy" worker.py) || exit 1; \
	done

.tools/python/bin/mypy: Makefile
	python3 -m venv --clear .tools/python
	.tools/python/bin/pip install --quiet mypy==$(MYPY_VERSION)

lint-node:
	$(BIOME) $(addsuffix *.js,$(NODE_PROJECTS)) internal/teach/guide/static/*.js $(CLIENTS)/*.js
	for project in $(NODE_PROJECTS); do \
		(cd $$project && npm ci --no-audit --no-fund --prefer-offline && npm run --silent typecheck) || exit 1; \
	done

$(GOLANGCI_OWN):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
