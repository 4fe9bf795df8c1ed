PYTHON ?= python3
BIN := .venv/bin
# In a container the only user is often root, whom JupyterLab otherwise refuses.
LAB_FLAGS ?= --allow-root

# These need a browser, a JVM or a server, or build the package again.
HEAVY_TESTS := $(addprefix tests/,browser cluster differential faults interop java remote install)
PYTHON_SOURCE = $(shell git ls-files '*.py' ':!tests' ':!*/tests/*')
JAVA_SOURCE = $(shell git ls-files '*.java' ':!engine/udf/java/server' ':!tests/java/programs')
SERVER_SOURCE = $(wildcard engine/udf/java/server/*.java tests/java/programs/*.java)
SERVER_LIBRARIES := org.apache.pig:pigunit:0.17.0 junit:junit:4.13.2
PYTEST_LIGHT = $(BIN)/pytest --numprocesses logical tests $(addprefix --ignore ,$(HEAVY_TESTS) tests/servers)
# Cluster mode brings in Ballista and the whole of DataFusion, which double the time of a build.
WITHOUT_CLUSTER := --workspace --exclude pigbook-cluster --no-default-features
CLIPPY = RUSTC_WORKSPACE_WRAPPER='$(CURDIR)/.ci/clippy' cargo build --locked
JAVAC = javac -Xlint:all,-path -Werror -proc:none
# npm writes this file last, as it installs.
NODE_MODULES := jupyterlab/node_modules/.package-lock.json

.PHONY: lab extension test test-all test-network test-servers test-sql lint lint-rust lint-python lint-typescript lint-java notebooks

lab: .venv/lab
	MATURIN_PEP517_ARGS=--no-default-features $(BIN)/pip install --verbose .
	$(BIN)/jupyter lab --notebook-dir notebooks notebooks/tour.ipynb $(LAB_FLAGS)

extension: $(NODE_MODULES)
	npm --prefix jupyterlab run build

test: .venv/test
	cargo test $(WITHOUT_CLUSTER) --locked
	$(PYTEST_LIGHT) -m 'not cluster'

# The tests of installing come last and alone, because they replace the program.
test-all: test extension .venv/test-all
	cargo test --workspace --locked --lib --test session -- cluster build_id
	cargo build --workspace --locked
	$(PYTEST_LIGHT) -m cluster
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(filter-out tests/install,$(HEAVY_TESTS))
	$(BIN)/pytest tests/install

# Hadoop's jars are fetched first, because the new namespace has no way to the real network.
test-network: .venv/test-all
	cargo build --workspace --locked
	$(BIN)/pytest tests/remote/test_hadoop_codecs.py
	unshare --map-root-user --net $(BIN)/pytest tests/remote/in_namespaces.py

test-servers: .venv/test
	cargo build --workspace --locked
	$(BIN)/pytest tests/servers

test-sql: .venv/test-sql
	cargo build --workspace --locked
	$(BIN)/pytest tests/sql/at_length.py tests/shell/check_at_length.py

lint: lint-rust lint-python lint-typescript lint-java

lint-rust:
	cargo fmt --all --check
	$(CLIPPY) $(WITHOUT_CLUSTER) --all-targets
	$(CLIPPY) --workspace --all-targets

lint-python: .venv/lint
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy $(PYTHON_SOURCE)

lint-typescript: $(NODE_MODULES)
	npm --prefix jupyterlab run lint

# Some of Hadoop's jars name others in their manifests that are not needed, hence -path.
# Our PigServer takes the place of Pig's, so it is compiled apart.
lint-java:
	mvn --quiet --batch-mode --file tests/reference/pom.xml dependency:copy-dependencies \
		-DoutputDirectory='$(CURDIR)/target/lint/jars'
	mvn --quiet --batch-mode --file tests/servers/pom.xml dependency:copy-dependencies \
		-DoutputDirectory='$(CURDIR)/target/lint/clients'
	$(JAVAC) -cp 'target/lint/jars/*:target/lint/clients/*' -d target/lint/classes $(JAVA_SOURCE)
	for artifact in $(SERVER_LIBRARIES); do \
		mvn --quiet --batch-mode dependency:copy -Dartifact=$$artifact -DoutputDirectory=target/lint/libraries || exit; \
	done
	$(JAVAC) -cp 'target/lint/classes:target/lint/jars/*:target/lint/libraries/*' -d target/lint/server $(SERVER_SOURCE)

# Stores fresh outputs in the example notebooks.
notebooks: .venv/test
	cargo build
	$(BIN)/pytest tests/jupyter/test_notebooks.py tests/python/test_manual.py --record

$(NODE_MODULES): jupyterlab/package-lock.json
	npm --prefix jupyterlab ci

# One stamp for each dependency group of pyproject.toml.
.venv/%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --group $*
	touch $@
