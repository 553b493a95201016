# Shows what a pull request does to the runtime's behaviour, in the job summary and in one comment.
# Set the two lines marked EDIT, and commit the folder that `axon-conformance snapshot --update` writes.
name: Behaviour

on: pull_request

permissions: {}

concurrency:
  group: behaviour-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  # This job runs the pull request's code, so it can write nothing.
  snapshot:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make build/axon # EDIT: build the runtime
      - id: snapshot
        uses: OWNER/axon-conformance@main # EDIT: where this project is, at a commit
        with:
          command: snapshot
          binary: build/axon
      - if: ${{ !cancelled() && steps.snapshot.outputs.markdown != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: behaviour
          path: ${{ steps.snapshot.outputs.markdown }}
          overwrite: true

  # This job can write, so it runs none of that code. A fork's token cannot comment: it has the summary.
  comment:
    needs: snapshot
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: behaviour
      - name: Write or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARKER: <!-- axon-conformance behaviour -->
        run: |
          { echo "$MARKER"; cat outcome.md; } >comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id'
          ids="$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")"
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
