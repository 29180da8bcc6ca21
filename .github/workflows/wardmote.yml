# Written by `wardmote init`, which updates this file for as long as nobody edits it. (6098e52d)
name: Wardmote

# Anyone can comment, so no job checks out a pull request, and Wardmote checks the commenter's access.
on: # zizmor: ignore[dangerous-triggers]
  issue_comment:
    types: [created, edited]
  issues:
    types: [opened, labeled, closed, reopened]
  workflow_run:
    # List every workflow that runs on pull requests, or `/ship` will not hear that it has failed.
    workflows: ["Wardmote reviews", "CI"]
    types: [completed]
  status:
  push:
    branches: ["**"]
    paths: [.github/workflows/wardmote.yml]
  workflow_dispatch:

permissions: {}

# The conditions only save runner minutes, so they are loose: Wardmote decides what is a command.
jobs:
  in-turn:
    name: Commands that take turns
    if: >-
      (github.event.label.name == 'prd') ||
      ((github.event.action == 'closed' || github.event.action == 'reopened') && contains(github.event.issue.body, '<!-- wardmote:issue:')) ||
      (github.event.action == 'closed' && contains(github.event.issue.body, '<!-- wardmote:issue:')) ||
      ((contains(github.event.workflow_run.head_commit.message, 'Wardmote-Tree:') &&
      github.event.workflow_run.pull_requests[0].number &&
      github.event.workflow_run.path != '.github/workflows/wardmote-reviews.yml' &&
      github.event.workflow_run.head_branch != github.event.repository.default_branch) ||
      (contains(github.event.commit.commit.message, 'Wardmote-Tree:') &&
      github.event.state != 'pending' && github.event.context != 'Definition of done' &&
      !contains(github.event.branches.*.name, github.event.repository.default_branch))) ||
      (github.event.workflow_run.path == '.github/workflows/wardmote-reviews.yml' && fromJSON(github.event.workflow_run.display_title).in-turn) ||
      (github.event.sender.type != 'Bot' && (
      contains(github.event.comment.body, '/ask') ||
      contains(github.event.comment.body, '/deb') ||
      contains(github.event.comment.body, '/cons') ||
      contains(github.event.comment.body, '/dec') ||
      contains(github.event.comment.body, '/wri') ||
      contains(github.event.comment.body, '/spl') ||
      contains(github.event.comment.body, '/ship') ||
      contains(github.event.comment.body, '/tri') ||
      contains(github.event.comment.body, '/ski') ||
      contains(github.event.comment.body, '/mcp') ||
      contains(github.event.comment.body, '@wardmote') ||
      startsWith(github.event.comment.body, '/as') ||
      startsWith(github.event.comment.body, '/de') ||
      startsWith(github.event.comment.body, '/co') ||
      startsWith(github.event.comment.body, '/wr') ||
      startsWith(github.event.comment.body, '/sp') ||
      startsWith(github.event.comment.body, '/sh') ||
      startsWith(github.event.comment.body, '/tr') ||
      startsWith(github.event.comment.body, '/sk') ||
      startsWith(github.event.comment.body, '/mc'))) ||
      (github.event.action == 'opened' && github.event.sender.type != 'Bot' && (
      contains(github.event.issue.body, '/ask') ||
      contains(github.event.issue.body, '/deb') ||
      contains(github.event.issue.body, '/cons') ||
      contains(github.event.issue.body, '/dec') ||
      contains(github.event.issue.body, '/wri') ||
      contains(github.event.issue.body, '/spl') ||
      contains(github.event.issue.body, '/ship') ||
      contains(github.event.issue.body, '/tri') ||
      contains(github.event.issue.body, '/ski') ||
      contains(github.event.issue.body, '/mcp') ||
      contains(github.event.issue.body, '@wardmote') ||
      startsWith(github.event.issue.body, '/as') ||
      startsWith(github.event.issue.body, '/de') ||
      startsWith(github.event.issue.body, '/co') ||
      startsWith(github.event.issue.body, '/wr') ||
      startsWith(github.event.issue.body, '/sp') ||
      startsWith(github.event.issue.body, '/sh') ||
      startsWith(github.event.issue.body, '/tr') ||
      startsWith(github.event.issue.body, '/sk') ||
      startsWith(github.event.issue.body, '/mc')))
    concurrency:
      group: wardmote-${{ github.event.issue.number || (github.event.workflow_run.path == '.github/workflows/wardmote-reviews.yml' && fromJSON(github.event.workflow_run.display_title).pull) || github.event.workflow_run.pull_requests[0].number || github.event.sha }}
      queue: max # without it, a third command would cancel the second
    permissions:
      actions: write # CI's logs, and starting a red-green proof
      checks: write # the check on Wardmote's own pull requests, which start no workflow
      contents: write # the config, PRDs and code; the branches of `/decide`, `/ship` and `/skill`
      issues: write # replies, reactions and slices
      pull-requests: write # the same on pull requests, and opening them
      statuses: write # that check, as a commit status
    runs-on: ubuntu-latest
    timeout-minutes: 300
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
          lane: in-turn
          timeout-minutes: 300 # the job's own, so that Wardmote stops waiting in time
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model: ${{ vars.WARDMOTE_MODEL }}
          sandbox: ${{ contains(github.event.comment.body || github.event.issue.body, '/ship') || contains(github.event.comment.body || github.event.issue.body, '/mcp') || (contains(github.event.comment.body || github.event.issue.body, '@wardmote') && (contains(github.event.comment.body || github.event.issue.body, 'ship') || contains(github.event.comment.body || github.event.issue.body, 'mcp-to-skill'))) || (github.event.action == 'closed' && contains(github.event.issue.body, '<!-- wardmote:issue:')) || ((contains(github.event.workflow_run.head_commit.message, 'Wardmote-Tree:') && github.event.workflow_run.pull_requests[0].number && github.event.workflow_run.path != '.github/workflows/wardmote-reviews.yml' && github.event.workflow_run.head_branch != github.event.repository.default_branch) || (contains(github.event.commit.commit.message, 'Wardmote-Tree:') && github.event.state != 'pending' && github.event.context != 'Definition of done' && !contains(github.event.branches.*.name, github.event.repository.default_branch))) || (github.event.workflow_run.path == '.github/workflows/wardmote-reviews.yml' && fromJSON(github.event.workflow_run.display_title).sandbox) }}

  at-once:
    name: Commands that cannot wait
    if: >-
      (github.event.workflow_run.path == '.github/workflows/wardmote-reviews.yml' && fromJSON(github.event.workflow_run.display_title).at-once) ||
      (github.event.sender.type != 'Bot' && (
      contains(github.event.comment.body, '/stat') ||
      contains(github.event.comment.body, '/can') ||
      contains(github.event.comment.body, '/help') ||
      (contains(github.event.comment.body, '@wardmote') && (contains(github.event.comment.body, 'status') || contains(github.event.comment.body, 'cancel') || contains(github.event.comment.body, 'help'))) ||
      startsWith(github.event.comment.body, '/st') ||
      startsWith(github.event.comment.body, '/ca') ||
      startsWith(github.event.comment.body, '/he'))) ||
      (github.event.action == 'opened' && github.event.sender.type != 'Bot' && (
      contains(github.event.issue.body, '/stat') ||
      contains(github.event.issue.body, '/can') ||
      contains(github.event.issue.body, '/help') ||
      (contains(github.event.issue.body, '@wardmote') && (contains(github.event.issue.body, 'status') || contains(github.event.issue.body, 'cancel') || contains(github.event.issue.body, 'help'))) ||
      startsWith(github.event.issue.body, '/st') ||
      startsWith(github.event.issue.body, '/ca') ||
      startsWith(github.event.issue.body, '/he')))
    permissions:
      contents: read # the checkout
      issues: write # replies and reactions
      pull-requests: write # the same, on pull requests
    runs-on: ubuntu-latest
    timeout-minutes: 10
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
          lane: at-once
          timeout-minutes: 10 # the job's own, so that Wardmote stops waiting in time

  # GitHub lets the jobs above read the cache, but not write it, as anyone can start them.
  cache:
    name: Fill the cache
    if: >-
      (github.event_name == 'push' || github.event_name == 'workflow_dispatch') &&
      github.ref_name == github.event.repository.default_branch
    permissions:
      contents: read # the checkout
    runs-on: ubuntu-latest
    timeout-minutes: 10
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
          lane: none
          timeout-minutes: 10 # the job's own, so that Wardmote stops waiting in time
          model: ${{ vars.WARDMOTE_MODEL }} # for the extra that it needs
