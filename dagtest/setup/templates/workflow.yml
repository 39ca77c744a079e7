name: dagtest

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

jobs:
  dagtest:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    defaults:
      run:
        working-directory: %folder
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "%python"
      - name: Install Airflow and dagtest%source
        run: >-
          python -m pip install
          %requirements
      - uses: actions/cache@v4
        with:
          path: ~/.cache/dagtest
          key: dagtest-${{ runner.arch }}-${{ github.sha }}
          restore-keys: dagtest-${{ runner.arch }}-
      - name: Check
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: dagtest check --format github ${BASE:+--since "$BASE"}
      - name: Dry-run
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        # Exit code 4 means that no task can run here, as when each needs a pod. The summary lists them.
        run: dagtest run --format github ${BASE:+--since "$BASE"} || [ $? = 4 ]
      - name: Test
        # Exit code 5 means that the repository has no tests of its own yet.
        run: pytest -m "not dag_check and not dag_run" || [ $? = 5 ]
