# `make help` lists the targets, and scripts/setup installs what they need.

SOURCE_FOLDERS := $(shell find src keys raft gc s3api -type d | sort)
CONSOLE := src/admin/console
PACKAGES := glib-2.0 libcrypto libssl libisal libzstd raft libmicrohttpd gnutls libxml-2.0 jansson libcurl \
	libnghttp2 libprotobuf-c libxxhash libzip jose

ifdef FUZZ
BUILD := build/fuzz
CC := clang
CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# The warnings are chosen for GCC, which the other builds use.
CFLAGS += -w
# glibc's obstack macros add to a null pointer.
$(BUILD)/obj/src/base/arena.o: CFLAGS += -fno-sanitize=pointer-overflow
else ifdef SANITIZE
BUILD := build/sanitize
CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
BUILD := build
CFLAGS ?= -O2 -g -fno-plt -D_FORTIFY_SOURCE=2 -fstack-protector-strong
endif

# These goals need no library, or install what they need.
ifneq ($(filter-out clean help test test-all lint,$(or $(MAKECMDGOALS),all)),)
ifneq ($(shell pkg-config --exists $(PACKAGES) && echo found),found)
$(error libraries are missing: run scripts/setup)
endif
ifneq ($(shell pkg-config --atleast-version=0.22 raft && echo found),found)
$(error libraft before 0.22 loses committed entries: run scripts/setup)
endif
endif

GENERATED := build/generated
# Only CI sets WERROR, so that a newer compiler's warning does not break a user's build.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wredundant-decls $(if $(WERROR),-Werror)
SYSTEM_HEADERS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
# -iquote, so that the folder raft/ does not hide libraft's own headers.
COMPILE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DOPENSSL_API_COMPAT=10101 -iquote . $(SYSTEM_HEADERS) \
	-isystem $(GENERATED)
# src/store/overrides.c says why.
OVERRIDDEN := _ZN7leveldb6crc32c6ExtendEjPKcm _ZN7leveldb7Version11UpdateStatsERKNS0_8GetStatsE open \
	_ZN7leveldb6DBImpl16RecordReadSampleENS_5SliceE
LEVELDB_ARCHIVE := $(shell $(CC) $(LDFLAGS) -print-file-name=libleveldb.a 2>/dev/null)
LEVELDB := $(LEVELDB_ARCHIVE) -lsnappy -lstdc++ $(OVERRIDDEN:%=-Wl,--wrap=%)
# libraft is static too, so that no machine can run Talus with an older one.
LIBRARIES := $(LEVELDB) -lm -pthread \
	$(patsubst -lraft,-l:libraft.a,$(shell pkg-config --libs $(PACKAGES) 2>/dev/null))

objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))
MAIN := $(BUILD)/obj/src/cli/main.o
PRODUCT := $(filter-out $(MAIN),$(call objects_in,$(SOURCE_FOLDERS))) $(BUILD)/obj/$(GENERATED)/wire.pb-c.o
SIMULATOR := $(call objects_in,tests/simulator)
UNIT := $(call objects_in,$(wildcard tests/unit/*) tests/fuzz) $(SIMULATOR)
TOOLS := $(call objects_in,tests/tools)
SOURCES := $(wildcard $(addsuffix /*.c,$(SOURCE_FOLDERS) tests/unit/* tests/fuzz tests/simulator \
	tests/tools))
CHAOS := $(wildcard tests/tools/chaos/*.c)
SABOTAGED := plan_count gc_may_unlink consensus_read_index file_sync file_try_sync backlog_run_round \
	extent_draft_new extent_draft_add extent_write

PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),/etc,$(PREFIX)/etc)
UNITDIR ?= $(PREFIX)/lib/systemd/system
SHARE = $(DESTDIR)$(PREFIX)/share

SEED := 1
DURATION := 60
NODES := 3
DRIVES := 0
FAULTS := 1000000
PEERS_BIN ?= $(CURDIR)/build/peers/bin
CORPUS ?= build/corpus
SETS := dump sqlite releases logs
BENCH = PEERS_BIN=$(PEERS_BIN) /usr/bin/python3 -B scripts/bench

# A terminal gets one line that is written over. A log gets only the first file and the link.
PROGRESS = if [ -t 1 ]; then printf '\r\033[K[%d/%d] %s' $(words $(COMPILED)) $(STALE) $<; \
	elif [ $(words $(COMPILED)) = 1 ]; then echo "Compiling $(STALE) files"; fi
# A dry run counts the files, once, and only if there is any to compile.
STALE = $(eval STALE := $(if $(IS_DRY_RUN),0,$(shell $(MAKE) --dry-run IS_DRY_RUN=1 $(MAKEOVERRIDES) \
	$(or $(filter all unit simulate test-tools build/%,$(MAKECMDGOALS)),all) | grep -c -e ' -MMD ')))$(STALE)
LINK = @if [ -t 1 ]; then printf '\r\033[K'; fi; echo "Linking $@"; $(CC) $(CFLAGS) $(LDFLAGS)

.PHONY: all help test test-all lint install deb image unit simulate torture bench test-tools compile-flags clean
all: $(BUILD)/talus ## Builds build/talus

help: ## Shows this list
	@sed -n 's/^\([a-z_.-]*\):.* ## /make \1|/p' Makefile | awk -F '|' '{ printf "%-28s %s\n", $$1, $$2 }'
	@echo
	@echo "SANITIZE=1 builds under ASan and UBSan, in build/sanitize. WERROR=1 makes warnings errors."

test: ## Runs the unit and system tests: see docs/testing.md
	@scripts/test

test-all: ## Also runs the long tests and those of current clients, under the sanitizers
	@scripts/test --all

lint: ## Runs the formatters' checks, the layer check and the linters
	@scripts/lint

compile_commands.json: Makefile $(SOURCES) $(GENERATED)/wire.pb-c.h ## Writes that file, for clangd and editors
	@scripts/compile_commands.py $(CC) $(COMPILE_FLAGS) $(WARNINGS) -- $(SOURCES) >$@

# --wrap replaces only the calls that the library leaves for the linker to resolve.
$(GENERATED)/overrides.checked: $(LEVELDB_ARCHIVE) Makefile
	@mkdir -p $(@D)
	@for name in $(OVERRIDDEN); do nm --undefined-only $< 2>/dev/null | grep -q " $$name$$" || \
		{ echo "This LevelDB does not call $$name: see src/store/overrides.c" >&2; exit 1; }; done
	@touch $@

$(BUILD)/obj/src/store/overrides.o: $(GENERATED)/overrides.checked

$(BUILD)/talus: $(MAIN) $(PRODUCT)
	$(LINK) $^ -o $@ $(LIBRARIES)

$(BUILD)/unit: $(UNIT) $(PRODUCT)
	$(LINK) -Wl,--wrap=snapshot_release,--wrap=leveldb_get $^ -o $@ $(LIBRARIES) \
		$(shell pkg-config --libs check)

$(BUILD)/fuzzer: $(call objects_in,tests/fuzz tests/fuzz/driver) $(PRODUCT)
	$(LINK) -fsanitize=fuzzer $^ -o $@ $(LIBRARIES)

$(BUILD)/census $(BUILD)/tamper: $(BUILD)/%: $(BUILD)/obj/tests/tools/%.o $(PRODUCT)
	$(LINK) $^ -o $@ $(LIBRARIES)

$(BUILD)/simulate: $(BUILD)/obj/tests/tools/simulate.o $(SIMULATOR) $(PRODUCT)
	$(LINK) $^ -o $@ $(LIBRARIES)

$(BUILD)/faults.so $(BUILD)/threads.so: $(BUILD)/%.so: tests/tools/%.c
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE $(WARNINGS) -O1 -shared -fPIC $< -o $@

$(BUILD)/chaos.so: $(CHAOS) $(wildcard tests/tools/chaos/*.h)
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -U_FORTIFY_SOURCE -iquote . $(WARNINGS) -O1 -g -shared -fPIC \
		-fvisibility=hidden $(CHAOS) -o $@

$(BUILD)/talus-sabotaged: $(BUILD)/obj/tests/tools/sabotage.o $(MAIN) $(PRODUCT)
	$(LINK) $(SABOTAGED:%=-Wl,--wrap=%) $^ -o $@ $(LIBRARIES)

$(BUILD)/s3load: $(wildcard scripts/bench/*.[ch])
	@mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) $(WARNINGS) -O3 -march=native $(filter %.c,$^) -o $@ -lssl -lcrypto

$(BUILD)/ceiling: scripts/bench/ceiling/ceiling.c
	@mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) $(WARNINGS) -O2 $< -o $@ -lmicrohttpd -lcrypto

$(GENERATED)/wire.pb-c.c $(GENERATED)/wire.pb-c.h &: src/apps/kv/wire.proto
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/obj/%.o: %.c Makefile $(GENERATED)/wire.pb-c.h
	@mkdir -p $(@D)
	@$(eval COMPILED += $@)$(PROGRESS)
	@$(CC) $(COMPILE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The lock file pins every package by its hash. Only the linters need the development ones.
build/console/installed: $(CONSOLE)/package.json $(CONSOLE)/package-lock.json
	@mkdir -p $(@D)
	@cp $^ $(@D)
	@npm ci --loglevel error --ignore-scripts --no-audit --no-fund --omit dev --prefix $(@D) >/dev/null
	@touch $@

build/console/main.js: build/console/installed $(shell find $(CONSOLE) -type f)
	@NODE_PATH=build/console/node_modules build/console/node_modules/.bin/esbuild $(CONSOLE)/main.tsx \
		--bundle --minify --format=esm --target=es2022 --log-level=warning --outdir=$(@D)

# A compiler cache does not see what the assembler includes, so the command line has its hash.
$(BUILD)/obj/src/admin/console.o: build/console/main.js
$(BUILD)/obj/src/admin/console.o: CPPFLAGS += \
	-frandom-seed=$(shell cat build/console/main.* $(CONSOLE)/*.* 2>/dev/null | cksum | tr -d ' ')

$(BUILD)/talus.1: $(BUILD)/talus scripts/package/man-page scripts/package/talus.1.in
	scripts/package/man-page $< >$@.new
	mv $@.new $@

# A config file that is there is kept.
install: $(BUILD)/talus $(BUILD)/talus.1 ## Installs below PREFIX (/usr/local) and DESTDIR
	install -D -m 755 $(BUILD)/talus "$(DESTDIR)$(PREFIX)/bin/talus"
	install -D -m 644 $(BUILD)/talus.1 "$(SHARE)/man/man1/talus.1"
	install -D -m 644 scripts/package/completion.bash "$(SHARE)/bash-completion/completions/talus"
	install -D -m 644 scripts/package/sysusers.conf "$(DESTDIR)$(PREFIX)/lib/sysusers.d/talus.conf"
	sed -e 's|@BINDIR@|$(PREFIX)/bin|' -e 's|@SYSCONFDIR@|$(SYSCONFDIR)|' scripts/package/talus.service | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/talus.service"
	test -e "$(DESTDIR)$(SYSCONFDIR)/talus/talus.conf" || \
		install -D -m 640 scripts/package/talus.conf "$(DESTDIR)$(SYSCONFDIR)/talus/talus.conf"
	install -D -m 644 -t "$(SHARE)/doc/talus" README.md
	install -D -m 644 -t "$(SHARE)/doc/talus/docs" $(wildcard docs/*.*)
	install -D -m 644 -t "$(SHARE)/doc/talus/docs/monitoring" $(wildcard docs/monitoring/*)
	install -D -m 644 -t "$(SHARE)/doc/talus/docs/container" $(wildcard docs/container/*)

deb: $(BUILD)/talus $(BUILD)/talus.1 ## Builds build/talus_VERSION_ARCH.deb
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr SYSCONFDIR=/etc UNITDIR=/lib/systemd/system
	@# It has no secret yet, and postinst narrows it once the group exists.
	chmod 644 $(BUILD)/deb/etc/talus/talus.conf
	scripts/package/build-deb $(BUILD)/deb $(BUILD)

image: $(BUILD)/talus ## Builds the container image build/talus-image.tar: see docs/container.md
	@scripts/package/build_image.py $< build/console/node_modules $(BUILD)

unit: $(BUILD)/unit ## Runs the unit tests alone
	$(BUILD)/unit

simulate: $(BUILD)/simulate ## Runs placement and healing through a million faults
	$(BUILD)/simulate $(SEED) $(FAULTS)

torture: all test-tools ## Runs the torture test: see docs/torture.md
	TEST_BUILD=$(BUILD) PYTHONPATH=tests:tests/support:tests/support/clients:tests/support/disks \
		python3 -B -m torture \
		--seed $(SEED) --seconds $(DURATION) --nodes $(NODES) --drives $(DRIVES) $(TORTURE_FLAGS)

bench: all $(BUILD)/s3load $(BUILD)/ceiling ## Compares disk and speed with other servers: see docs/performance.md
	scripts/setup bench
	scripts/setup-servers $(dir $(PEERS_BIN))
	for set in $(SETS); do test -d $(CORPUS)/$$set || $(BENCH)/corpus.py $(CORPUS) $$set || exit; done
	$(BENCH)/shrink.py $(CORPUS) talus nightly backup emptied garage restic borg patch rolling patch-5 \
		--sets $(SETS)
	$(BENCH)/repack.py $(CORPUS) --sets $(SETS)
	$(BENCH)/compare.py talus talus-user minio seaweedfs garage ceiling $(BENCH_FLAGS)
	$(BENCH)/drives.py
	$(BENCH)/compare.py talus garage --nodes 3 $(BENCH_FLAGS)

test-tools: $(addprefix $(BUILD)/,census tamper faults.so threads.so chaos.so talus-sabotaged)

compile-flags: $(GENERATED)/wire.pb-c.h
	@echo $(COMPILE_FLAGS)

clean: ## Removes build/
	rm -rf build

-include $(patsubst %.o,%.d,$(MAIN) $(PRODUCT) $(UNIT) $(TOOLS))
