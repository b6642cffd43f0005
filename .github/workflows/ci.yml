name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Linux (${{ matrix.watcher }} watcher)
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        watcher: [native, portable]
    env:
      JADE_WATCHER: ${{ matrix.watcher }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint
        if: matrix.watcher == 'native'
      - run: make test

  macos:
    name: macOS
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make demo
      - run: make test

  windows:
    name: Windows
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m venv .venv
      - run: .venv\Scripts\pip install --constraint constraints.txt ".[dev]"
      - run: .venv\Scripts\jade-mcp demo
      # The rest of the suite builds its projects with links, modes and shell scripts.
      - run: .venv\Scripts\python -m pytest -q tests/windows tests/workspace/test_spelling.py tests/platform/test_watchers.py
