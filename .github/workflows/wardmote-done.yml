# Written by `wardmote init`, which updates this file for as long as nobody edits it. (ffd2ee11)
name: Wardmote check

# No job checks out a pull request or runs its code, and none reads an artifact.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    # List every workflow that runs on pull requests, or the check will not hear that it has finished.
    workflows: ["Wardmote relay", "Wardmote reviews", "CI"]
    types: [completed]
  status:
  issues:
    types: [edited, labeled, unlabeled]
  issue_comment:
    types: [created, edited, deleted]

permissions: {}

# The conditions only save runner minutes.
jobs:
  refresh:
    name: Evaluate
    if: >-
      (github.event_name == 'workflow_run' && !(github.event.workflow_run.path == '.github/workflows/wardmote-reviews.yml') &&
      (github.event.workflow_run.event != 'push' ||
      github.event.workflow_run.head_branch != github.event.repository.default_branch)) ||
      (github.event_name == 'status' && github.event.context != 'Definition of done' && github.event.sha != github.sha &&
      !contains(github.event.branches.*.name, github.event.repository.default_branch)) ||
      (github.event_name == 'issues' && (github.event.action == 'edited' || github.event.label.name == 'hitl')) ||
      (github.event_name == 'issue_comment' && !github.event.issue.pull_request && github.event.sender.type != 'Bot' && (
      github.event.action != 'created' ||
      contains(github.event.comment.body, 'riteri') ||
      contains(github.event.comment.body, 'accept') ||
      contains(github.event.comment.body, 'done') ||
      contains(github.event.comment.body, '- [')))
    concurrency: # of the jobs that wait, only the newest runs, so a burst of events is one evaluation
      # An issue has a group for each sender, so that a stranger's event cannot take the place of a maintainer's.
      group: >-
        wardmote-check-${{ github.event.workflow_run.head_sha || github.event.sha ||
        format('{0}-{1}-{2}', github.event.issue.number, github.event_name, github.event.sender.id) }}
    permissions:
      actions: write # which workflows are still running, and starting a red-green proof
      checks: write # the check, and CI's results
      contents: read # the config and the diff
      issues: read # the criteria
      pull-requests: write # the comment
      statuses: write # the check again, where a re-run cannot hide it, and CI's results
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ vars.WARDMOTE_REPOSITORY || github.repository }}
          ref: ${{ vars.WARDMOTE_REF }}
          token: ${{ secrets.WARDMOTE_TOKEN || github.token }} # needed only if that repository is private
          path: .wardmote
          persist-credentials: false
      - uses: ./.wardmote/actions/run # zizmor: ignore[self-repository] it may be another repository
        with:
          lane: checks
          timeout-minutes: 45 # the job's own, so that Wardmote stops waiting in time
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model: ${{ vars.WARDMOTE_MODEL }}

  checks:
    name: Answer /done
    if: >-
      (github.event.workflow_run.path == '.github/workflows/wardmote-reviews.yml' && fromJSON(github.event.workflow_run.display_title).checks) ||
      (github.event.sender.type != 'Bot' && (
      contains(github.event.comment.body, '/done') ||
      (contains(github.event.comment.body, '@wardmote') && (contains(github.event.comment.body, 'done'))) ||
      contains(github.event.changes.body.from, '/done') ||
      (contains(github.event.changes.body.from, '@wardmote') && (contains(github.event.changes.body.from, 'done')))))
    concurrency:
      group: wardmote-done-${{ github.event.issue.number || (github.event.workflow_run.path == '.github/workflows/wardmote-reviews.yml' && fromJSON(github.event.workflow_run.display_title).pull) }}
      queue: max
    permissions:
      actions: write # which workflows are still running, and starting a red-green proof
      checks: write # the check, and CI's results
      contents: read # the config and the diff
      issues: write # the criteria, and replies
      pull-requests: write # the comment
      statuses: write # the check again, where a re-run cannot hide it, and CI's results
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ vars.WARDMOTE_REPOSITORY || github.repository }}
          ref: ${{ vars.WARDMOTE_REF }}
          token: ${{ secrets.WARDMOTE_TOKEN || github.token }} # needed only if that repository is private
          path: .wardmote
          persist-credentials: false
      - uses: ./.wardmote/actions/run # zizmor: ignore[self-repository] it may be another repository
        with:
          lane: checks
          timeout-minutes: 45 # the job's own, so that Wardmote stops waiting in time
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model: ${{ vars.WARDMOTE_MODEL }}
