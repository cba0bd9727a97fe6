# The GitHub App's manifest. Checkpoint never writes code, merges, approves a pull request or re-runs workflows.
# To guard deploys, set-up can add `deployments: write` and the event `deployment_protection_rule`.
name: Checkpoint
description: Keeps a required check shut until a coding agent's evidence binds to the candidate commit.
public: false

default_permissions:
  checks: write # the `checkpoint` check
  issues: write # the comment on the issue
  pull_requests: write # the comment on the pull request
  statuses: write # only read; GitHub wants write before a required check can be pinned to an App
  contents: read # diffs and the policy file
  actions: read # workflow runs and their jobs
  metadata: read # who has write access; rulesets
  merge_queues: read # merge groups
  members: read # teams that own a surface

default_events:
  - issues
  - issue_comment
  - pull_request
  - pull_request_review
  - check_run
  - check_suite
  - workflow_run
  - status
  - push
  - merge_group
