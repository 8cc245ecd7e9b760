name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, whose packages .ci/run installs
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: bash .ci/run

  platforms:
    name: ${{ matrix.os }}, ${{ matrix.python }}, ${{ matrix.command }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", command: python run.py test-lowest }
          - { os: ubuntu-latest, python: "3.13", command: python run.py test }
          - { os: ubuntu-latest, python: "3.14", command: python run.py test }
          - { os: macos-latest, python: "3.14", command: python run.py test }
          - { os: macos-15-intel, python: "3.13", command: python run.py test }
          - { os: windows-latest, python: "3.14", command: python run.py test }
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: ${{ matrix.command }}
