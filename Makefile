# Short ways into the CMake build. docs/building.md has the rest.

BUILD ?= build/local
PYTHON ?= python3
VENV = $(abspath $(BUILD))/venv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# These builds stay on this machine, so their kernels are for one chip: its own, if it has a GPU.
GPU := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
               tr -d . | grep -Ex '[89][0-9]|[0-9]{3}' | head -n 1)
CONFIGURE = cmake -S . -B $(BUILD) -DUPSWEEP_CUDA_ARCHITECTURES=$(or $(GPU),90) \
                  -DUPSWEEP_CUB_TESTS=$(if $(GPU),ON,OFF) -DUPSWEEP_KERNELS=.
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

# bench/run.sh reads these from the environment, so neither make nor the shell parses a pattern.
override FILTER := $(value FILTER)
export FILTER CSV MATRIX

.PHONY: demo test bench fuzz coverage clean
.NOTPARALLEL:

# The demo builds only the kernels that its example runs, which saves most of the time.
DEMO_KERNELS = ^(clear|segments|compact|sort/plan)|^sort.*=32( TILES=[A-Z]*)?$$|^reduce.*F64.*SUM.*=0
demo:
	$(CONFIGURE) -DUPSWEEP_TESTS=OFF '-DUPSWEEP_KERNELS=$(DEMO_KERNELS)' $(CMAKE_FLAGS)
	$(COMPILE) --target csr
	$(BUILD)/bin/csr

# The Python tests also see the packages of $(PYTHON), so that they cover its PyTorch and CuPy.
$(VENV)/ready: tests/python/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(PYTHON) -c 'import site; print(*site.getsitepackages(), sep="\n")' \
	    > "$$(echo $(VENV)/lib/python3*/site-packages)/host.pth"
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

CAN_BUILD_PACKAGE = import ensurepip, os, sys, sysconfig; assert sys.version_info >= (3, 11); \
                    os.stat(sysconfig.get_path("include") + "/Python.h")
WITH_PYTHON := $(shell $(PYTHON) -c '$(CAN_BUILD_PACKAGE)' 2>/dev/null && echo yes)

test: $(if $(WITH_PYTHON),$(VENV)/ready)
	$(CONFIGURE) -DUPSWEEP_PYTHON=$(if $(WITH_PYTHON),ON -DPython_EXECUTABLE=$(VENV)/bin/python,OFF) \
	             -DUPSWEEP_TESTS=ON $(CMAKE_FLAGS)
	$(COMPILE)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
	@$(BUILD)/bin/graphblas_cumsum | grep '^Running on'
	@$(if $(WITH_PYTHON),,echo 'The Python tests need Python 3.11 with its headers and venv.')

# With no GPU to run on, the GPU's benchmarks are not worth their minutes of compiling.
bench: BUILD = build/bench
bench:
	$(CONFIGURE) -DUPSWEEP_BENCH=ON -DUPSWEEP_TESTS=OFF -DUPSWEEP_CUB_TESTS=OFF \
	             -DUPSWEEP_EXAMPLES=OFF -DUPSWEEP_CUDA=$(if $(GPU),ON,OFF) $(CMAKE_FLAGS)
	$(COMPILE)
	@sh bench/run.sh $(BUILD)/bin

FUZZ = -max_total_time=$(or $(FUZZ_SECONDS),30) -artifact_prefix=$(BUILD)/
fuzz: BUILD = build/fuzz
fuzz:
	$(CONFIGURE) -DCMAKE_C_COMPILER=clang -DUPSWEEP_CUB_TESTS=OFF $(CMAKE_FLAGS)
	$(COMPILE) --target fuzz_arguments
	mkdir -p $(BUILD)/arguments $(BUILD)/matrices
	$(BUILD)/bin/fuzz_arguments $(FUZZ) $(BUILD)/arguments
	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iexamples \
	      tests/csr/fuzz_reader.c examples/matrix_market.c -o $(BUILD)/fuzz_reader
	$(BUILD)/fuzz_reader $(FUZZ) $(BUILD)/matrices tests/csr/seeds

# Only the tests that link the checked library are counted. What is excluded is the text that they
# give NVRTC, which has no file.
coverage: BUILD = build/coverage
coverage:
	$(CONFIGURE) -DUPSWEEP_SANITIZERS=coverage -DUPSWEEP_CUB_TESTS=OFF $(CMAKE_FLAGS)
	$(COMPILE) --target table_checked streams_simulated graph_checked mpi_checked
	find $(BUILD) -name '*.gcda' -delete
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure -E '^(simulator|cpp)_' \
	      -R 'simulat|driver_failures|table_cpu_|graph_cpu|mpi_(cpu_3|mixed)'
	gcovr --root src --merge-lines --merge-mode-functions separate --fail-under-line 90 \
	      --gcov-ignore-errors source_not_found --exclude '.*/([a-z_]+|main.c|hog.cu)$$' $(BUILD)

clean:
	rm -rf build
