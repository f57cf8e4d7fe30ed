VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v*' --dirty 2>/dev/null)),0.1.0)
DEB ?= dist/

# One set of flags for every command, so that the AWS SDK is compiled once (and once for -race).
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false

GET := test/bed/parts/get
NFPM = VERSION=$(VERSION) $$($(GET) gotool github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2)/bin/nfpm
LINT = $$($(GET) golangci-lint 2.12.2)/bin/golangci-lint

# The packages that boot nodes isolate themselves; all other tests are run by test/bed/isolate.
UNIT = $$(go list ./... | grep -Ev '/test/(e2e|parity|bench)(/|$$)')
# A node mostly waits, so two of them share a core.
NODES = -p 1 -parallel $$((2 * $$(nproc))) ./test/e2e/... ./test/parity
TEST := go test -vet=off
ISOLATED := -exec $(CURDIR)/test/bed/isolate

.PHONY: build deb package lint bed unit e2e test soak bench demo clean
.NOTPARALLEL:

build:
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/ ./cmd/...

deb: build
	mkdir -p $(dir $(DEB))
	$(NFPM) package --packager deb --target $(DEB)

package: deb
	$(NFPM) package --packager rpm --target dist/

lint:
	go vet ./...
	$(LINT) run

# Installs, fetches and builds all that the test bed needs. Any package that uses the bed does so
# before its first test; this one compiles soonest, so that downloads overlap with the rest.
bed:
	$(TEST) -run '^$$' ./test/bench

unit: export RAPID_SEED := 1
unit:
	CGO_ENABLED=1 $(TEST) -race $(ISOLATED) $(UNIT)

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
