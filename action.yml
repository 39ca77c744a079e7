name: dagtest
description: Check and dry-run Airflow DAGs, with annotations on the pull request and a step summary.
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: The root of the DAG repository.
    default: .
  since:
    description: Check and run only what changed since this commit, and show how the data differs. Empty checks everything.
    default: ${{ github.event.pull_request.base.sha }}
  dry-run:
    description: Whether to dry-run the DAGs after checking them.
    default: "true"
  probe:
    description: Whether to also try each DAG in reruns, late runs and failures.
    default: "false"
  fail-on:
    description: Set to not-checked to fail the job on what could not be checked or run, unless the baseline accepts it.
    default: ""
  strict:
    description: Whether warnings fail the job.
    default: "false"
  extras:
    description: The extras to install, if the environment does not already hold dagtest.
    default: all

runs:
  using: composite
  steps:
    - name: Install dagtest beside the caller's Airflow
      id: install
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
        TARGET: ${{ inputs.path }}
      run: |
        if ! command -v dagtest > /dev/null; then
          # The caller's versions are the ones under test, so none of them may change.
          python -m pip list --format freeze --exclude-editable > "$RUNNER_TEMP/dagtest-pins.txt"
          python -m pip install --constraint "$RUNNER_TEMP/dagtest-pins.txt" "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        fi
        packages='import importlib.metadata as m; print(sorted(f"{d.name} {d.version}" for d in m.distributions()))'
        digest=$({ python --version; python -c "$packages"; echo "$TARGET"; } | git hash-object --stdin)
        echo "cache=dagtest-$RUNNER_OS-$RUNNER_ARCH-$digest" >> "$GITHUB_OUTPUT"

    - name: Cache results and the compiled SQL analyser
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/dagtest
        key: ${{ steps.install.outputs.cache }}-${{ github.sha }}
        restore-keys: ${{ steps.install.outputs.cache }}-

    - name: Check and dry-run
      shell: bash
      env:
        DAGTEST_CACHE_DIR: ${{ runner.temp }}/dagtest
        TARGET: ${{ inputs.path }}
        SINCE: ${{ inputs.since }}
        DRY_RUN: ${{ inputs.dry-run }}
        PROBE: ${{ inputs.probe }}
        FAIL_ON: ${{ inputs.fail-on }}
        STRICT: ${{ inputs.strict }}
      run: |
        options=(--format github)
        if [ "$STRICT" = true ]; then options+=(--strict); fi
        if [ -n "$SINCE" ] && [ "$(git -C "$TARGET" rev-parse --is-shallow-repository)" = true ]; then
          echo "::notice::The checkout has no history, so everything is checked. Set fetch-depth to 0 for a summary of the change."
          SINCE=
        fi
        if [ -n "$SINCE" ]; then options+=(--since "$SINCE"); fi
        if [ -n "$FAIL_ON" ]; then options+=(--fail-on "$FAIL_ON"); fi
        dagtest check "${options[@]}" -- "$TARGET"
        if [ "$DRY_RUN" = true ]; then
          if [ "$PROBE" = true ]; then options+=(--probe); fi
          # A change may touch only DAGs of which no task can run here (exit code 4). The summary lists them.
          dagtest run "${options[@]}" -- "$TARGET" || exit $(( $? == 4 && ${#SINCE} ? 0 : $? ))
        fi
