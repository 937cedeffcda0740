name: Verify

on:
  pull_request:
    # The text of a pull request holds claims. This has its own workflow, so that an edit does not run the suite again.
    types: [opened, synchronize, reopened, edited]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make .venv/.installed-dev
      - uses: ./
        with:
          contract: .ci/contract.json
