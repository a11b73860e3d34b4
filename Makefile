# One set of build settings everywhere, so that every target shares the build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -trimpath

.PHONY: build test interop bench lint generate generate-api generate-store generate-proto

build:
	go build -o bin/ ./cmd/...

test:
	hack/need pgbouncer
	CGO_ENABLED=1 go test -race -timeout 20m ./...

# Real clients and a real browser. TOOLQUAY_CONFORMANCE names the runner of the MCP conformance suite.
interop:
	hack/need chromium prometheus
	go test -tags interop -count 1 -timeout 15m ./test/interop ./test/monitoring

# Takes about six minutes, and wants the machine to itself.
bench:
	hack/need nginx:nginx-light
	go test -tags bench -count 1 -timeout 30m -v ./test/bench

lint:
	go vet ./...
	hack/tool golangci-lint run

# With REGISTRY=registry.example.com/team, the images are pushed there instead of written to dist/images.
TAG ?= dev
ARCH ?= $(shell go env GOARCH)
.PHONY: images e2e
images:
	GOOS=linux GOARCH=$(ARCH) go build -ldflags='-s -w' -o dist/linux-$(ARCH)/ ./cmd/...
	go run ./hack/images -arch $(ARCH) -tag $(TAG) $(if $(REGISTRY),-push -registry $(REGISTRY)) dist/linux-$(ARCH)/*

# Needs the cluster of KUBECONFIG to have the images; test/e2e/main_test.go lists its variables.
e2e:
	REGISTRY=$(REGISTRY) TAG=$(TAG) go test -tags e2e -count=1 -timeout 15m -v ./test/e2e

generate: generate-api generate-store generate-proto

generate-api:
	hack/generate-api

generate-store:
	hack/tool sqlc generate -f internal/store/sqlc.yaml

generate-proto:
	hack/tool buf format -w api/proto
	mkdir -p dist && go run ./hack/protoimage > dist/api.binpb
	hack/tool buf lint dist/api.binpb --path toolquay --config api/proto/buf.yaml
	hack/tool buf generate dist/api.binpb --path toolquay --template api/proto/buf.gen.yaml
