"""A pytest plugin that keeps the tests where a debugger can see them. It runs on the project's Python."""

from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Any:
    # Coverage would take the debugger's place as the interpreter's tracer.
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Any:
    config.option.numprocesses = 0
    config.option.timeout = 0
    yield
