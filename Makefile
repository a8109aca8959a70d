# A thin front for CMake. Everything that is built or fetched goes under build/.
#
#   make                  build/sidekey, sidekey-serve, libsidekey.so and the jars for HBase and Spark
#   make COPROCESSOR=OFF  without the jars, which need a JDK and Maven; holds until =ON
#   make DAEMON=OFF       likewise without build/sidekey-serve, which has dependencies of its own
#   make POSTGRES=OFF     likewise without build/postgres/, which needs PostgreSQL's server headers
#   make deb              Debian packages, in build/packages; or use cmake --install build
#   make deps             install the Debian packages that are missing
#   make demo             a million orders, queried without and with indexes
#   make demo-hbase       the same with fewer orders on real HBase, which it starts
#   make test             format, lint, and every test: plain, under sanitizers, and on HBase
#   make test-full        the same, with the slow tests too
#   make soak             the simulator on 10,000 seeds; choose others with SEEDS= and FIRST=
#   make fuzz             fuzz the coprocessor's native calls for 20 minutes, or SECONDS=
#   make model            check the write protocol with spin: some minutes, and up to 12 GB
#   make format           reformat the code
#   make bench            the embedded store beside SQLite; pass options as BENCH='--help'
#   make bench-hbase      Sidekey beside Apache Phoenix on HBase: hours, unless BENCH= selects less
#   make bench-statements loads, joins, updates and the like through the command, on both stores
#   make bench-async      the lag and the speed of asynchronous indexes; BENCH=--help has options
#   make bench-hot        cover = 'hot' beside a covering index; bench/hot/run lists its settings
#   make bench-spark      builds on Spark with HBase on HDFS: their stages, and the bytes of an entry
#   make bench-footprint  the time of a one-shot query on HBase, and the memory of a long scan

JOBS ?= $(shell nproc)
SEEDS ?= 10000
FIRST ?= 1
SECONDS ?= 1200
CHOSEN := $(strip $(foreach part,COPROCESSOR DAEMON POSTGRES, \
  $(if $(filter command,$(origin $(part))),-DSIDEKEY_$(part)=$($(part)))))
TOOLS := build/tools/bin

# $(call cmake,FOLDER,OPTIONS,TARGET)
define cmake
@test -e $1/build.ninja -a -z "$(CHOSEN)" || cmake -S . -B $1 -G Ninja $(CHOSEN) $2
@cmake --build $1 -j $(JOBS) $(if $3,--target $3)
endef

.PHONY: all deps demo demo-hbase test test-full soak fuzz model lint format develop sanitize clean
.PHONY: deb opensearch bench bench-hbase bench-statements bench-async bench-hot bench-spark bench-footprint
.NOTPARALLEL:

all:
	$(call cmake,build)

deb: all
	@rm -rf build/packages
	@cpack --config build/CPackConfig.cmake

deps:
	@scripts/deps

demo: deps all
	@scripts/demo build/sidekey

demo-hbase: deps all
	@tests/cluster/cluster with sh -c \
	  'scripts/demo build/sidekey "$$SIDEKEY_TEST_HBASE?maintenance=client"'

test: opensearch deps all develop sanitize $(TOOLS)/ruff
	@scripts/lint
	@scripts/test

# First, since make deps cannot install the micromamba that this needs.
opensearch:
	@tests/cluster/opensearch prepare

test-full: export SIDEKEY_TEST_FULL = 1
test-full: test

soak: deps
	$(call cmake,build/develop,-DSIDEKEY_DEVELOP=ON,simulate)
	@build/develop/tests/sim/simulate --first $(FIRST) --seeds $(SEEDS)

# Clang does not define the macro by which arenas know of AddressSanitizer.
FUZZING := -DSIDEKEY_DEVELOP=ON -DSIDEKEY_SANITIZE=ON -DCMAKE_C_COMPILER=clang \
  -DCMAKE_C_FLAGS='-fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__'

# The corpus grows from run to run. An input that fails is saved in build/fuzz/.
fuzz:
	@scripts/deps clang libclang-rt-14-dev
	$(call cmake,build/fuzz,$(FUZZING),hook_seeds hook_fuzz)
	@mkdir -p build/fuzz/corpus
	@build/fuzz/tests/fuzz/hook_seeds build/fuzz/corpus
	@build/fuzz/tests/fuzz/hook_fuzz -max_total_time=$(SECONDS) -timeout=20 \
	  -artifact_prefix=build/fuzz/ build/fuzz/corpus

# One case alone: make model CASE='STEADY EXCLUSION'
model:
	@command -v spin >/dev/null || scripts/deps spin
	@tests/protocol/check $(CASE)

lint: develop $(TOOLS)/ruff
	@scripts/lint
	@scripts/lint --tidy

format: $(TOOLS)/ruff
	@scripts/lint --fix

bench-footprint: deps all
	@command -v hyperfine >/dev/null && test -x /usr/bin/time || scripts/deps hyperfine time
	@tests/cluster/cluster with bench/footprint build/sidekey $(ROWS)

bench-statements: deps all
	@store=$$(mktemp -d) && bench/statements build/sidekey $$store $(ROWS) && rm -r $$store
	@tests/cluster/cluster with sh -c 'export SIDEKEY_STORE=$$SIDEKEY_TEST_HBASE && \
	  build/sidekey install --to file://$$SIDEKEY_TEST_CLUSTER/coprocessor >&2 && \
	  bench/statements build/sidekey $$SIDEKEY_STORE $(ROWS)'

bench-spark: deps all $(TOOLS)/ruff
	@bench/spark build $(ROWS)

bench-async: deps all
	@python3 bench/async $(BENCH)

bench-hot: deps
	$(call cmake,build/develop,-DSIDEKEY_DEVELOP=ON,bench_hot sidekey_cli coprocessor)
	@tests/cluster/cluster with bench/hot/run build/develop

bench-hbase: deps $(TOOLS)/ruff
	$(call cmake,build/develop,-DSIDEKEY_DEVELOP=ON,bench_hbase sidekey_cli coprocessor \
	  sidekey_fdw sidekey_sqlite)
	@python3 bench/hbase/driver $(BENCH)

bench: deps
	$(call cmake,build/develop,-DSIDEKEY_DEVELOP=ON,bench_embedded)
	@build/develop/bench/bench_embedded $(BENCH)

develop:
	$(call cmake,build/develop,-DSIDEKEY_DEVELOP=ON)

sanitize:
	$(call cmake,build/sanitize,-DSIDEKEY_DEVELOP=ON -DSIDEKEY_SANITIZE=ON)

$(TOOLS)/ruff: tests/requirements.txt
	python3 -m venv build/tools
	$(TOOLS)/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

clean:
	rm -rf build
