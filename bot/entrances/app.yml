# The GitHub App's manifest. Replace both addresses with your own before you register it.
name: Wardmote
description: Runs rounds of agents on your issues. The model proposes, and code checks.
url: https://wardmote.example.com
hook_attributes:
  url: https://wardmote.example.com/webhook
public: false
default_events:
  - check_run
  - check_suite
  - issue_comment
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - pull_request_review_comment
  - status
  - workflow_run
default_permissions:
  actions: write # which workflows are still running, and handing `/ship` and proofs to the repository's runners
  checks: write # the Definition of done check, and CI's results
  contents: write # the config, PRDs and code; the branches of `/decide`, `/ship` and `/skill`
  issues: write # replies, reactions and slices
  merge_queues: read # the check in a merge queue
  metadata: read # who has write access
  pull_requests: write # replies and reactions on pull requests, and opening them
  statuses: read # CI's results
