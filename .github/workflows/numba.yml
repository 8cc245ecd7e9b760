# support/compiled.py uses numba's private cache, and support/lanes.py emits LLVM code.
# This finds a change to either before numba releases it.
name: numba pre-release

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python run.py test-next -n auto
