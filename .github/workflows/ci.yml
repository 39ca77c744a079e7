name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: .ci/run

  examples:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        airflow: ["2.11", "3.3"]
        example: [saga, airflow]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Airflow
        env:
          AIRFLOW: ${{ matrix.airflow }}
        run: pip install "apache-airflow==$AIRFLOW.*" apache-airflow-providers-{amazon,google,mysql,postgres}
      - uses: ./
        with:
          path: fixtures/${{ matrix.example }}
          # A change to dagtest itself can break an example that it leaves alone.
          since: ""
          strict: "true"
