"""omp-lsp.schema.json accepts what omp-lsp accepts, and no more."""

import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from compiler_core.codegen.arch import AMD_PROCESSORS, PTX_VERSIONS
from compiler_core.project.options import DEFAULTS, KEYS, OPENMP_DATES, validate
from compiler_core.spec.codes import DEFAULT_SEVERITY
from compiler_core.spec.compilers import COMPILERS
from tests.docs.pages import CHECKOUT, only_block

SCHEMA = json.loads((CHECKOUT / "omp-lsp.schema.json").read_text())
JUDGE = Draft7Validator(SCHEMA)

SCALARS = [
    *("", "auto", "free", "fixed", "Free", "off", "hint", "warning", "error", "72", "4.0", "5"),
    *("cpu", "gpu", "sm_8", "sm_90a", "SM_80", "gfx9", *PTX_VERSIONS, *AMD_PROCESSORS),
    *COMPILERS,
    *("A", "_a$1=x y", "F(a, ...)=a", "1A", "A B", "-DA", "é", "build/**"),
    *(-1, 0, 1, 4, 5, 6, 8, 16, 71, 72, 132, 72.5, True, False, *OPENMP_DATES, *map(float, OPENMP_DATES)),
]
VALUES = [
    *([], {}, *SCALARS),
    *([scalar] for scalar in SCALARS),
    *({code: "off"} for code in (*DEFAULT_SEVERITY, "no-such-rule", "arch")),
    *({"data-race": scalar} for scalar in SCALARS),
    *({name: {"arch": "cpu"}} for name in ("gpu", "a b", "build-2", "build-gpu")),
    *({"gpu": table} for table in ({}, {"arch": 1}, {"configurations": {}})),
]


def test_it_is_a_schema_of_every_setting_and_rule():
    Draft7Validator.check_schema(SCHEMA)
    defaults = {key: item["default"] for key, item in SCHEMA["properties"].items()}
    assert defaults == json.loads(json.dumps(DEFAULTS))
    assert set(SCHEMA["properties"]["rules"]["properties"]) == set(DEFAULT_SEVERITY)


@pytest.mark.parametrize("key", [*KEYS, "no_such_key"])
def test_it_agrees_with_the_reader(key):
    documents = [{key: value} for value in VALUES]
    assert [item for item in documents if JUDGE.is_valid(item) == bool(validate(item, CHECKOUT)[1])] == []


@pytest.mark.parametrize("key", [*SCHEMA["properties"]["run"]["properties"], "arch"])
def test_it_agrees_on_the_options_of_run(key):
    values = [*VALUES, 256, 257, *([item] for item in ("-lm", "-l", "-L.", "-o", "a.o"))]
    documents = [{"run": {key: value}} for value in values if type(value) is not float]
    assert [item for item in documents if JUDGE.is_valid(item) == bool(validate(item, CHECKOUT)[1])] == []


def test_the_manual_s_example_is_valid_and_its_table_has_every_key():
    JUDGE.validate(tomllib.loads(only_block("configuration.md", "toml")))
    page = (CHECKOUT / "docs/configuration.md").read_text()
    assert [key for key in KEYS if f"\n| `{key}` |" not in page] == []
