# On each pull request: do the flows still do what their scenarios expect, and what has changed in what they do?
# Both answers go to the job summary. Set the lines marked EDIT.
name: Flows

on: pull_request

permissions:
  contents: read

env:
  RUNTIME: reference # EDIT: axon-lang, with `axon` put on PATH in a step below; then update the snapshots once

jobs:
  flows:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Hold the flows to their scenarios
        uses: OWNER/axon-conformance@main # EDIT: where axon-conformance is, at a commit
        with:
          command: check
          runner: ${{ env.RUNTIME }}
          arguments: |
            flows
            --baseline=shipped
      - name: Compare them with their snapshots
        if: ${{ !cancelled() }}
        uses: OWNER/axon-conformance@main # EDIT: the same
        with:
          command: snapshot
          runner: ${{ env.RUNTIME }}
          arguments: |
            flows
