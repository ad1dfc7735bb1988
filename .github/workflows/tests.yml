name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      # The slow tests include both editions of every lesson, under nbmake.
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y darknet
      - run: python start.py test --slow
        shell: bash
        env:
          CI: "" # so that a test whose outside program is missing is skipped
      - if: runner.os == 'Linux'
        run: .venv/bin/ruff check . && .venv/bin/ruff format --check . && .venv/bin/mypy
