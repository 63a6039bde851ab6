name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    # The runner has no CUDA toolkit, so this tests the CPU backend alone.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: make test
