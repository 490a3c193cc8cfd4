import { UsageError } from '../../util/errors.js';
import type { Proposal } from './proposal.js';

export const WORKFLOW_FILE = '.github/workflows/squad-tower.yml';

/** A placeholder until the project has a published home. */
export const DEFAULT_ACTION = 'squad-tower/squad-tower@v0';

const ACTION_REFERENCE = /^[a-z\d][\w-]*(\/[\w.-]+)+@[\w./+-]+$/i;

function workflowText(action: string): string {
  return `# Runs Squad Tower with no server. Delete this file if the Squad Tower App is installed here.
name: Squad Tower

# Every run brings the whole repository up to date, whatever started it.
on:
  # GitHub gives a fork's pull request a read-only token: its verdict goes to the job summary, and the next scheduled
  # run posts it. To post at once, change this to pull_request_target. No pull request's code is checked out or run.
  pull_request:
    types: [opened, reopened, synchronize, edited, closed, labeled, unlabeled, ready_for_review, converted_to_draft]
  pull_request_review:
    types: [submitted, dismissed]
  issues:
    types: [opened, reopened, edited, closed, labeled, unlabeled, assigned, unassigned]
  issue_comment:
    types: [created, edited]
  # Any branch, because pull_request does not fire while a pull request has a conflict.
  push:
    branches: ['**']
  merge_group:
  schedule:
    - cron: '23 * * * *'
  workflow_dispatch:

permissions: {}

# One run writes at a time. A newer run replaces one that waits, so read-only runs wait apart from the rest.
concurrency:
  group: >-
    squad-tower-\${{ github.event_name != 'pull_request_target' && github.event.pull_request
    && github.event.pull_request.head.repo.full_name != github.repository && github.ref || 'writer' }}
  cancel-in-progress: false

jobs:
  reconcile:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      checks: write # the Squad Tower check
      contents: write # records under refs/tower/, branch cleanup and updates
      issues: write # comments and labels
      pull-requests: write # comments, labels and skill updates
      statuses: read # the checks that a team's workflow requires
    steps:
      - uses: ${action}
        # To file requests and relay answers in other repositories:
        # with:
        #   cross-repo-token: \${{ secrets.SQUAD_TOWER_TOKEN }}
`;
}

export function workflowProposal(action = DEFAULT_ACTION): Proposal {
  if (!ACTION_REFERENCE.test(action)) {
    throw new UsageError(`"${action}" does not name an Action: write OWNER/REPO@REF, such as ${DEFAULT_ACTION}`);
  }
  const advice = action === DEFAULT_ACTION ? ', a placeholder: change it to your copy of Squad Tower' : '';
  return { path: WORKFLOW_FILE, content: workflowText(action), purpose: `a workflow that runs ${action}${advice}` };
}
