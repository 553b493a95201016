# Fuzzes the runtime every night, and fails only on a finding that no earlier night had.
# Set the two lines marked EDIT.
name: Nightly fuzzing

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-fuzz

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make build/axon # EDIT: build the runtime
      - uses: actions/cache/restore@v5
        with:
          path: out/fuzz
          key: axon-fuzz-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: axon-fuzz-
      - uses: OWNER/axon-conformance@main # EDIT: where this project is, at a commit
        with:
          command: fuzz
          binary: build/axon
          out: out/fuzz
          arguments: --time=30m
      # Saved in a step of its own, since a night with a finding fails and is the one to remember.
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: out/fuzz
          key: axon-fuzz-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: findings
          path: out/fuzz
          overwrite: true
