# Certifies a release on four machines, and merges their shards into one certificate.
# Set the three lines marked EDIT.
name: Certificate

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Built once, since shards of different binaries do not merge.
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make build/axon # EDIT: build the runtime
      - uses: actions/upload-artifact@v7
        with:
          name: runtime
          path: build/axon

  shard:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: runtime
      - run: chmod +x axon
      - uses: OWNER/axon-conformance@main # EDIT: where this project is, at a commit
        continue-on-error: true # `merge` gives the verdict, and refuses a shard that did not finish.
        with:
          binary: ./axon
          arguments: --shard=${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: out/conformance

  merge:
    needs: shard
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
      - uses: OWNER/axon-conformance@main # EDIT: as above
        with:
          command: merge
          arguments: |
            shard-1
            shard-2
            shard-3
            shard-4
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: certificate
          path: out/conformance
