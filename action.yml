name: AXON conformance
description: Install axon-conformance and run one of its commands on an AXON runtime.

inputs:
  command:
    description: certify, check, snapshot, fuzz or merge.
    default: certify
  runner:
    description: A built-in runner, or the path of a runner.toml.
    default: axon-lang
  binary:
    description: The runtime's executable, in place of the runner's command.
    default: ""
  arguments:
    description: Further arguments, one a line, such as `--time=30m`. No shell reads them.
    default: ""
  out:
    description: The folder for the run.
    default: out/conformance

outputs:
  exit-code:
    description: 0 all held, 1 a violation or a difference, 2 wrong usage, 3 could not finish.
    value: ${{ steps.run.outputs.exit-code }}
  markdown:
    description: The path of the outcome as Markdown, which fits a pull-request comment.
    value: ${{ steps.run.outputs.markdown }}
  ledger:
    description: After `fuzz`, the path of the ledger as Markdown, which fits the text of an issue.
    value: ${{ steps.run.outputs.ledger }}

runs:
  using: composite
  steps:
    # The job's own Python stays as it is. So nothing tells this one where its library is, which it cannot
    # find in a container or on a self-hosted runner, and each step below has to.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11" # The one that constraints.txt is tested with.
        update-environment: false

    - name: Install axon-conformance
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/axon-conformance"
        install=("$RUNNER_TEMP/axon-conformance/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt")
        # An isolated build would not heed the constraints.
        "${install[@]}" hatchling
        "${install[@]}" --no-build-isolation "$GITHUB_ACTION_PATH"

    - id: run
      name: Run axon-conformance
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        COMMAND: ${{ inputs.command }}
        RUNNER: ${{ inputs.runner }}
        BINARY: ${{ inputs.binary }}
        ARGUMENTS: ${{ inputs.arguments }}
        OUT: ${{ inputs.out }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        tool="$RUNNER_TEMP/axon-conformance/bin/axon-conformance"
        markdown="$(mktemp -d "$RUNNER_TEMP/outcome.XXXXXX")/outcome.md"
        mapfile -t extra < <(grep . <<<"$ARGUMENTS")
        set -- "$COMMAND" --out "$OUT" "${extra[@]}"
        [ "$COMMAND" = merge ] || set -- "$@" --runner "$RUNNER" ${BINARY:+--binary "$BINARY"}
        code=0
        if [ "$COMMAND" = snapshot ]; then
          "$tool" "$@" --format markdown >"$markdown" || code=$?
        else
          "$tool" "$@" || code=$?
          # After wrong usage the folder may still hold an earlier run.
          if [ "$code" != 2 ] && "$tool" report "$OUT"; then cp "$OUT/report.md" "$markdown"; fi
        fi
        ledger="${markdown%/*}/ledger.md"
        if [ "$COMMAND" = fuzz ] && [ "$code" != 2 ] && "$tool" ledger "$OUT" --format markdown >"$ledger"; then
          echo "ledger=$ledger" >>"$GITHUB_OUTPUT"
        fi
        [ -s "$markdown" ] || echo "axon-conformance could not run (exit $code). See the job's log." >"$markdown"
        cat "$markdown" >>"$GITHUB_STEP_SUMMARY"
        printf 'exit-code=%s\nmarkdown=%s\n' "$code" "$markdown" >>"$GITHUB_OUTPUT"
        exit "$code"
