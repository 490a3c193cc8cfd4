# The GitHub App's manifest. docs/app.md says how to register it and what each permission is for.
name: Squad Tower
description: Keeps teams of coding agents in their lanes and forecasts conflicts between their pull requests.
public: false

# Put your server's address in both.
url: https://tower.example.com
hook_attributes:
  url: https://tower.example.com/api/github/webhooks

default_permissions:
  checks: write
  contents: write
  issues: write
  merge_queues: read
  metadata: read
  pull_requests: write
  statuses: write

default_events:
  - check_run
  - check_suite
  - delete
  - issue_comment
  - issue_dependencies # Leave this out on GitHub Enterprise Server before 3.19.
  - issues
  - label
  - merge_group
  - pull_request
  - pull_request_review
  - push
  - repository
  - status
