# Fuzzes the runtime every night, and fails only on a finding that no earlier night had.
# One standing issue lists every bug: open, back again, muted or fixed.
# Set the two lines marked EDIT.
name: Nightly fuzzing

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions: {}

concurrency: nightly-fuzz

jobs:
  # This job builds and runs the runtime, so it can write nothing.
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      ledger: ${{ steps.fuzz.outputs.ledger }}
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
      - id: fuzz
        uses: OWNER/axon-conformance@main # EDIT: where this project is, at a commit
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
      - if: ${{ !cancelled() && steps.fuzz.outputs.ledger != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: ledger
          path: ${{ steps.fuzz.outputs.ledger }}
          overwrite: true

  # This job can write, so it runs none of that code. A run on another branch leaves the issue alone.
  issue:
    needs: fuzz
    if: >-
      ${{ !cancelled() && needs.fuzz.outputs.ledger != ''
      && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      issues: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: ledger
      - name: Open or update the standing issue
        env:
          GH_TOKEN: ${{ github.token }}
          LABEL: axon-ledger
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and .pull_request == null) | .number'
          numbers="$(gh api --paginate "$issues?state=open&labels=$LABEL" --jq "$ours")"
          if [ -n "$numbers" ]; then
            gh api --silent --method PATCH "$issues/${numbers%%$'\n'*}" --field body=@ledger.md
          else
            gh api --silent "$issues" --field title="Bugs found by fuzzing" --field "labels[]=$LABEL" --field body=@ledger.md
          fi
