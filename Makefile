PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
COMPOSE := docker compose --file localstack/compose.yaml
# While this file exists, LocalStack is running, and the emulator tier uses it.
LOCALSTACK_UP := .venv/.localstack
ON_LOCALSTACK := AWS_ENDPOINT_URL=http://127.0.0.1:4566 AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test
PIN := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

# As in the command and on Lambda. With several workers, more threads only contend.
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test test-all test-aws test-faults bench cost emulator localstack localstack-stop lint format pins

demo: $(READY)  ## The whole loop on sample feeds, offline; serves until stopped
	$(BIN)/newsvane demo

test: $(READY)  ## All but a few slow tests. One of the three workers mostly waits for the emulator
	$(BIN)/pytest -n 3 --dist loadgroup -m "not slow"

test-all: $(READY)
	$(BIN)/pytest -n 3 --dist loadgroup

test-aws: $(READY)  ## The emulator tier alone: on LocalStack after `make localstack`, or else on MiniStack
	$(if $(wildcard $(LOCALSTACK_UP)),$(ON_LOCALSTACK)) $(BIN)/pytest -m aws

test-faults: $(READY)  ## 1,000 seeded schedules of storage faults, and 1,000 with mishaps; half an hour
	FAULT_SCHEDULES=1000 $(BIN)/pytest tests/faults

cost: $(READY)  ## A month's AWS bill, from a simulated day. DATA=folder gives texts
	$(BIN)/python -m benchmarks.cost $(if $(DATA),--data "$(DATA)")

bench: $(READY)  ## Speed, beside Miniflux; ten minutes. DATA=folder gives texts; OPTIONS=--help shows more
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(OPTIONS)

emulator: $(READY)  ## MiniStack on 127.0.0.1:4566, until stopped
	$(BIN)/python localstack/run_ministack.py

localstack: $(READY)  ## The whole stack on LocalStack, with sample feeds. It needs Docker
	$(COMPOSE) up --detach --wait
	touch $(LOCALSTACK_UP)
	$(ON_LOCALSTACK) $(BIN)/python localstack/sample_site.py

localstack-stop:  ## Stop LocalStack, which keeps no data
	rm -f $(LOCALSTACK_UP)
	$(COMPOSE) down

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint infra/template.yaml

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

pins: $(READY)  ## Rewrite the pinned requirements: development, the Lambda package, MiniStack
	$(PIN) pyproject.toml --group dev --output-file requirements/dev.txt
	$(PIN) pyproject.toml --constraints requirements/dev.txt \
		--excludes requirements/not-in-lambda.txt --output-file infra/requirements.txt
	$(PIN) requirements/ministack.in --output-file requirements/ministack.txt

$(READY): pyproject.toml requirements/dev.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $$(grep '^uv==' requirements/dev.txt)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements/dev.txt --editable .
	touch $@
