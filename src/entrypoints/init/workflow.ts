import { CHECK_NAME } from '../../platform/forge/effects.js';
import { REQUEST_LABEL } from '../../platform/squad/request-format.js';
import { UsageError } from '../../util/errors.js';
import type { Proposal } from './proposal.js';

export const WORKFLOW_FILE = '.github/workflows/squad-tower.yml';

/** Stands where the Action's address is not known. Any made-up name could be registered by a stranger. */
export const UNFINISHED_STEP =
  "run: echo '::error::Run squad-tower init --action OWNER/REPO@REF to finish this workflow.' && exit 1";

const NAME = 'Squad Tower';
const ACTION_REFERENCE = /^[a-z\d][\w-]*(\/[\w.-]+)+@[\w./+-]+$/i;

function ciTrigger(ci: readonly string[]): string {
  // GitHub refuses a workflow that listens to its own name, or to an empty list.
  const others = ci.filter((name) => name !== NAME);
  const mark = others.length > 0 ? '' : '# ';
  return `# List the workflows whose checks a pull request waits for. No pull request's code or artifact is used.
  ${mark}workflow_run: # zizmor: ignore[dangerous-triggers]
  ${mark}  workflows: [${others.map((name) => JSON.stringify(name)).join(', ') || 'CI'}]
  ${mark}  types: [completed]`;
}

function workflowText(step: string, ci: readonly string[]): string {
  return `# Runs Squad Tower with no server. Delete this file if the Squad Tower App is installed here.
name: ${NAME}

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
  ${ciTrigger(ci)}
  # CI that runs outside GitHub Actions.
  check_suite:
    types: [completed]
  status:
  schedule:
    - cron: '23 * * * *'
  workflow_dispatch:

permissions: {}

jobs:
  reconcile:
    # These need no run: conversation outside a request, and a status that is pending or is our own.
    if: >-
      (github.event_name != 'issue_comment' || contains(github.event.comment.body, '/tower')
      || contains(github.event.comment.body, 'squad-tower:') || contains(github.event.issue.labels.*.name, '${REQUEST_LABEL}'))
      && (github.event_name != 'status' || github.event.state != 'pending' && github.event.context != '${CHECK_NAME}')
    # One run writes at a time. A newer run replaces one that waits, so read-only runs wait apart from the rest.
    # This is set on the job, so that a run which is skipped above replaces none.
    concurrency:
      group: >-
        squad-tower-\${{ github.event_name != 'pull_request_target' && github.event.pull_request
        && github.event.pull_request.head.repo.full_name != github.repository && github.ref || 'writer' }}
      cancel-in-progress: false
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      checks: write # the Squad Tower check
      contents: write # records under refs/tower/, branch cleanup and updates
      issues: write # comments and labels
      pull-requests: write # comments, labels and skill updates
      statuses: write # the check's verdict as a commit status, and the checks that a team requires
    steps:
      - ${step}
        # To file requests and relay answers in other repositories:
        # with:
        #   cross-repo-token: \${{ secrets.SQUAD_TOWER_TOKEN }}
`;
}

export function workflowPurpose(action: string | undefined): string {
  return action
    ? `a workflow that runs ${action}. If that is another private repository, allow its use there under Settings > Actions > General > Access`
    : 'a workflow that cannot run yet. Run `squad-tower init --action OWNER/REPO@REF` to name your copy of Squad Tower on GitHub';
}

export function assertAction(action: string | undefined): void {
  if (action !== undefined && !ACTION_REFERENCE.test(action)) {
    throw new UsageError(`"${action}" does not name an Action: write OWNER/REPO@REF, for your copy of Squad Tower`);
  }
}

/** `ci` is from `ciWorkflows`. */
export function workflowProposal(action?: string, ci: readonly string[] = []): Proposal {
  assertAction(action);
  const content = workflowText(action ? `uses: ${action}` : UNFINISHED_STEP, ci);
  return { path: WORKFLOW_FILE, content, purpose: workflowPurpose(action) };
}
