VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v*' --dirty 2>/dev/null)),0.1.0)
DIST ?= dist
DEB ?= $(DIST)/
ARCHES ?= amd64 arm64
SOURCE_DATE_EPOCH ?= $(or $(shell git log -1 --format=%ct 2>/dev/null),946684800)

# One compiler and one set of flags for every command, so that the AWS SDK is compiled once (and
# once for -race). The standard library is linked in, so the compiler must be one with its fixes.
export GOTOOLCHAIN := $(shell sed -n 's/^toolchain //p' go.mod)
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false -tags=grpcnotrace

GET := test/bed/parts/get
BUILD = go build -ldflags '-s -w -X main.version=$(VERSION)'
NFPM = VERSION=$(VERSION) SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) $$($(GET) gotool github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2)/bin/nfpm
LINT = $$($(GET) gotool github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0)/bin/golangci-lint

# The packages that boot nodes isolate themselves; all other tests are run by test/bed/isolate.
UNIT = $$(go list ./... | grep -Ev '/test/(e2e|parity|bench)(/|$$)')
# A node mostly waits, so two of them share a core.
NODES = -p 1 -parallel $$((2 * $$(nproc))) ./test/e2e/... ./test/parity
TEST := go test -vet=off
ISOLATED := -exec $(CURDIR)/test/bed/isolate

.PHONY: build manuals deb package lint vulncheck bed unit e2e test soak bench demo clean
.NOTPARALLEL:

build:
	$(BUILD) -o bin/ ./cmd/...

# What the packages hold besides the binary and the checkout's own files.
manuals: build
	mkdir -p bin/share
	bin/nodeward man | gzip -9n >bin/share/nodeward.8.gz
	for shell in bash zsh fish; do bin/nodeward completion $$shell >bin/share/$$shell || exit; done

# A package for this machine, uncompressed: the tests build and install it again and again.
deb: manuals
	mkdir -p $(dir $(DEB))
	sed 's/compression: .*/compression: none/' nfpm.yaml | \
		ARCH=$$(go env GOARCH) BINARY=bin/nodeward $(NFPM) package --config - --packager deb --target $(DEB)

# The same commit gives the same bytes, wherever and whenever it is built.
package: manuals
	rm -rf $(DIST)/nodeward[-_]* && mkdir -p $(DIST)
	set -e; for arch in $(ARCHES); do \
		binary=$(DIST)/nodeward-linux-$$arch; \
		GOOS=linux GOARCH=$$arch $(BUILD) -o $$binary ./cmd/nodeward; \
		for format in deb rpm; do ARCH=$$arch BINARY=$$binary $(NFPM) package --packager $$format --target $(DIST)/; done; \
	done
	cd $(DIST) && LC_ALL=C sh -c 'sha256sum nodeward[-_]*' >SHA256SUMS

lint:
	go vet ./...
	$(LINT) run

# VULNDB may be a file:// URL of a folder of OSV reports.
VULNDB ?= https://vuln.go.dev
vulncheck: build
	set -e; for binary in bin/nodeward bin/nodeward-launch; do \
		$$($(GET) gotool golang.org/x/vuln/cmd/govulncheck@v1.10.0)/bin/govulncheck -db $(VULNDB) -mode binary $$binary; \
	done

# Installs, fetches and builds all that the test bed needs. Any package that uses the bed does so
# before its first test; this one compiles soonest, so that downloads overlap with the rest.
bed:
	$(TEST) -run '^$$' ./test/bench

# The SDK's generated clients take longer to optimise than all tests take to run.
unit: export RAPID_SEED := 1
unit:
	CGO_ENABLED=1 $(TEST) -race -gcflags 'github.com/aws/aws-sdk-go-v2/service/...=-N -l' $(ISOLATED) $(UNIT)

e2e:
	$(TEST) -timeout 30m $(NODES)

test: bed lint unit e2e

soak: export NODEWARD_SOAK := 1
soak: bed
	$(TEST) -timeout 4h -count 1 $(ISOLATED) $(UNIT)
	$(TEST) -timeout 4h -v $(NODES)

bench:
	$(TEST) -timeout 2h -v ./test/bench
	$(TEST) -run '^$$' -bench . -benchmem $(ISOLATED) $(UNIT)

demo:
	@echo 'The first run compiles nodeward and makes an image for the node, which takes some minutes.'
	go run ./test/demo

clean:
	rm -rf bin dist
