import doctest
import importlib
from pathlib import Path

import pytest

import airrhouse.cli

PACKAGE = Path(airrhouse.cli.__file__).parent
WITH_EXAMPLES = [
    ".".join(("airrhouse", *path.relative_to(PACKAGE).with_suffix("").parts))
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_hold(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed
