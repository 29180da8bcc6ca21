# The GitHub App's manifest. Replace both addresses with your own before you register it.
name: Wardmote
description: Runs rounds of agents on your issues. The model proposes, and code checks.
url: https://wardmote.example.com
hook_attributes:
  url: https://wardmote.example.com/webhook
public: false
default_events:
  - issue_comment
  - issues
default_permissions:
  contents: read # the config, PRDs, and the code that plans must fit
  issues: write # replies, reactions and slices
  metadata: read # who has write access
  pull_requests: write # replies and reactions on pull requests
