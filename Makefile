# Everything that situ needs is installed into .toolchain on first use.
TOOLS := .toolchain
WITH := toolchain/run
POSE := features/pose/weights/pose_landmark_full.tflite
POSE_SHA256 := e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f
SAMPLE := $(TOOLS)/bikes.mp4
SRC ?= $(SAMPLE)
SIMULATOR := $(TOOLS)/simulator
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
NFPM := $(TOOLS)/nfpm/nfpm
PREFIX = /usr/local

# Packages are made for other machines, so they include CUDA's unless CUDA=0.
PACKED := situ $(if $(filter 0,$(CUDA)),,situ-cuda)
# CUDA=1 also builds bin/situ-cuda and brings its libraries. That is the default where NVIDIA's driver is installed.
CUDA := $(or $(filter 0 1,$(CUDA)),$(shell PATH=$$PATH:/sbin ldconfig -p | grep -q 'libcuda\.so\.1 ' && echo 1))
CUDA_TOOLS := $(TOOLS)/cuda.done $(TOOLS)/cuda-libs.done

.PHONY: bench build dist install uninstall gpu-check run test test-tools lint kafka clean
.DELETE_ON_ERROR:
.SILENT:

build: $(TOOLS)/build.done $(POSE) $(if $(filter 1,$(CUDA)),$(CUDA_TOOLS))
	echo "Building bin/situ" >&2
	$(WITH) go build -ldflags "-X main.version=$(VERSION)" -o bin/situ ./cmd/situ
ifeq ($(CUDA),1)
	echo "Building bin/situ-cuda" >&2
	$(WITH) go build -tags cuda -ldflags "-X main.version=$(VERSION) -extldflags '-Wl,-rpath,$(CURDIR)/$(TOOLS)/cuda-libs/lib'" \
		-o bin/situ-cuda ./cmd/situ
else
	rm -f bin/situ-cuda
endif

dist: $(TOOLS)/build.done $(POSE) $(NFPM) $(if $(filter situ-cuda,$(PACKED)),$(CUDA_TOOLS))
	rm -rf dist
	for program in $(PACKED); do \
		$(WITH) packaging/stage dist/staged $(VERSION) $$program && packaging/pack dist/staged $(VERSION) $$program dist || exit; \
	done
	rm -rf dist/staged
	cd dist && sha256sum situ* >SHA256SUMS && du -h situ* >&2

install uninstall: export SITU_PREFIX = $(value PREFIX)
install: $(TOOLS)/build.done $(POSE) $(if $(filter 1,$(CUDA)),$(CUDA_TOOLS))
	staged=$$(mktemp -d $(TOOLS)/staged.XXXXXX) && trap 'rm -rf "$$staged"' EXIT && \
	for program in situ $(if $(filter 1,$(CUDA)),situ-cuda); do $(WITH) packaging/stage "$$staged" $(VERSION) $$program || exit; done && \
	packaging/install "$$SITU_PREFIX" "$$staged"

uninstall:
	packaging/install "$$SITU_PREFIX"

gpu-check: $(addprefix $(TOOLS)/,build.done test.done cuda.done) $(POSE) $(SAMPLE)
	$(WITH) bench/gpu/bundle bin/gpu-check.tar.xz

run: export SITU_SRC = $(value SRC)
run: build $(SAMPLE)
	bin/situ run -- "$(if $(filter file,$(origin SRC)),$(SAMPLE),$$SITU_SRC)"

test-tools: $(addprefix $(TOOLS)/,test.done cuda.done cuda-host.done kafka-libs.done servers.done consumer.done) $(SAMPLE)

# The linter has run go vet. Parallel tests mostly wait, so three fit on two cores.
test: lint build test-tools $(NFPM) $(SIMULATOR)/libcuda.so.1
	bin/situ models fetch
	$(WITH) go test -vet=off -parallel 3 -timeout 60m ./...
	LD_LIBRARY_PATH="$(CURDIR)/$(SIMULATOR)" $(WITH) go test -vet=off -timeout 30m -tags cuda ./internal/nn/cuda ./features/gpu

# PEER_PYTHON may name an interpreter that has the packages of toolchain/peer.txt. CASES=--help lists the groups of rows.
bench: build $(SAMPLE) $(TOOLS)/test.done $(TOOLS)/kafka-libs.done $(if $(PEER_PYTHON),,$(TOOLS)/peer.done)
	PEER_PYTHON="$(or $(PEER_PYTHON),$(CURDIR)/$(TOOLS)/peer/bin/python)" $(WITH) python bench/table.py $(CASES)

lint: $(TOOLS)/build.done $(TOOLS)/test.done $(TOOLS)/cuda.done
	$(WITH) golangci-lint run --build-tags cuda,manpages ./...
	$(WITH) ruff check .
	$(WITH) ruff format --check .
	$(WITH) mypy

kafka: $(TOOLS)/kafka-libs.done
	echo "Starting Apache Kafka on localhost:9092; Ctrl-C stops it. In other terminals:" >&2
	echo "  bin/situ run --kafka localhost:9092 VIDEO" >&2
	echo "  toolchain/kafka consume 9092 situ.events" >&2
	toolchain/kafka broker 9092 $(TOOLS)/kafka-data

clean:
	rm -rf bin dist $(TOOLS) $(POSE)

$(TOOLS)/%.done: toolchain/%.txt
	toolchain/install $* $(INSTALL_OPTIONS)
	touch $@

$(TOOLS)/peer.done: toolchain/peer.txt | $(TOOLS)/test.done
	echo "Installing PyTorch and its relatives into $(TOOLS)/peer" >&2
	$(TOOLS)/test/bin/python -m venv --clear $(TOOLS)/peer
	$(TOOLS)/peer/bin/pip install --quiet --requirement $< >&2
	touch $@

$(NFPM): | $(TOOLS)/build.done
	echo "Building nfpm into $(@D)" >&2
	GOBIN="$(CURDIR)/$(@D)" $(WITH) go install -ldflags=-s github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.46.3

$(TOOLS)/cuda.done: INSTALL_OPTIONS := --no-deps

$(SIMULATOR)/libcuda.so.1: toolchain/cuda-simulator $(wildcard internal/nn/cuda/simulator/*) $(addprefix $(TOOLS)/,build.done cuda.done cuda-host.done)
	toolchain/cuda-simulator

# conda-forge's Java ignores the system's certificate authorities, which a proxy or a mirror may need.
$(TOOLS)/kafka-libs.done: TRUST := $(firstword $(wildcard /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts))
$(TOOLS)/kafka-libs.done: toolchain/pom.xml $(TOOLS)/kafka.done
	echo "Copying Apache Kafka into $(TOOLS)/kafka-libs" >&2
	rm -rf $(TOOLS)/kafka-libs
	JAVA_HOME="$(CURDIR)/$(TOOLS)/kafka/lib/jvm" MAVEN_OPTS="$(TRUST:%=-Djavax.net.ssl.trustStore=%) $$MAVEN_OPTS" \
		$(TOOLS)/kafka/bin/mvn --batch-mode --quiet --file $< \
		-Dmaven.repo.local="$(CURDIR)/$(TOOLS)/maven" -DoutputDirectory="$(CURDIR)/$(TOOLS)/kafka-libs" \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
	touch $@

$(SAMPLE): toolchain/sample.txt
	toolchain/install sample --no-deps
	find $(TOOLS)/sample -name bikes.mp4 -exec cp {} $@ \;
	test -s $@

$(POSE): | $(TOOLS)/build.done
	$(WITH) npm pack --silent --pack-destination $(TOOLS) @mediapipe/pose@0.5.1675469404 >/dev/null
	tar -xzOf $(TOOLS)/mediapipe-pose-*.tgz package/$(@F) >$@
	rm $(TOOLS)/mediapipe-pose-*.tgz
	echo "$(POSE_SHA256)  $@" | sha256sum --check --quiet
