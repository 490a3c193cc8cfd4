import { messageOf } from '../../util/errors.js';
import {
  CHECK_NAME,
  type CheckEffect,
  type CreatePullEffect,
  type Effect,
  type MergeEffect,
  type StatusEffect,
  statusOf,
} from '../forge/effects.js';
import { ForgeError } from '../forge/errors.js';
import type { Writes } from '../forge/forge.js';
import { fullName } from '../forge/repo-name.js';
import { LeaseLost } from '../git/push.js';
import type { RepoClient } from './client.js';
import { absentOn, hasStatus } from './errors.js';

/** Always a new run: an update would append its annotations, and is refused on another App's run. */
function createCheck(
  { octokit, name }: RepoClient,
  { sha, externalId, verdict, title, summary, annotations, conflictLines = [] }: CheckEffect,
): Promise<unknown> {
  return octokit.checks.create({
    ...name,
    name: CHECK_NAME,
    head_sha: sha,
    external_id: externalId,
    ...(verdict === 'pending' ? { status: 'in_progress' } : { status: 'completed', conclusion: verdict }),
    output: {
      title,
      summary,
      annotations: [...annotations, ...conflictLines].map(({ path, line, endLine = line, level, message }) => ({
        path,
        start_line: line,
        end_line: endLine,
        annotation_level: level,
        message,
      })),
    },
  });
}

function explainRefusedCheck(error: unknown): never {
  if (!hasStatus(error, 403)) throw error;
  const message = 'this token may not create checks: that takes the App, or a workflow with `checks: write`';
  throw new ForgeError(message, 'forbidden');
}

/** They say no more than the state does, so that a status is written again only when its state changes. */
const STATUS_WORDS = {
  success: 'Nothing holds this change. The check of the same name has the details.',
  pending: 'This change waits. The check of the same name says for what.',
  failure: 'This change does not pass. The check of the same name says why.',
};

function createStatus({ octokit, name }: RepoClient, { sha, verdict, url }: StatusEffect): Promise<unknown> {
  const state = statusOf(verdict);
  const shown = { context: CHECK_NAME, description: STATUS_WORDS[state], target_url: url };
  return octokit.repos.createCommitStatus({ ...name, sha, state, ...shown });
}

async function createPull({ octokit, name }: RepoClient, { head, base, title, body }: CreatePullEffect): Promise<void> {
  await octokit.pulls.create({ ...name, head, base, title, body }).catch((error: unknown) => {
    // The listing that we read did not show it yet.
    if (!(hasStatus(error, 422) && /already exists/i.test(messageOf(error)))) throw error;
  });
}

/** Returns the base's new commit. */
async function merge({ octokit, name }: RepoClient, { number, sha, method }: MergeEffect): Promise<string> {
  try {
    const { data } = await octokit.pulls.merge({ ...name, pull_number: number, sha, merge_method: method });
    if (data.merged) return data.sha;
    throw new ForgeError(data.message, 'forbidden');
  } catch (error) {
    const reason = messageOf(error).replace(/^GitHub answered \d+ to \S+ \S+: /, '');
    if (hasStatus(error, 409)) throw new LeaseLost(`#${number} was pushed to after we had looked at it`);
    if (hasStatus(error, 405) && /base branch was modified/i.test(reason)) {
      throw new LeaseLost(`the base of #${number} changed after we had looked at it`);
    }
    throw hasStatus(error, 403, 405, 422) ? new ForgeError(reason, 'forbidden') : error;
  }
}

function write(
  effect: Exclude<Effect, { kind: 'check' | 'status' | 'push' | 'create-issue' | 'create-pull' | 'merge' }>,
  { octokit, name }: RepoClient,
): Promise<unknown> {
  if (effect.kind === 'create-label') {
    const { color, description } = effect;
    // 422: someone created it since we looked.
    return octokit.issues.createLabel({ ...name, name: effect.name, color, description }).catch(absentOn(422));
  }
  const item = { ...name, issue_number: effect.number };
  switch (effect.kind) {
    case 'comment':
      return octokit.issues.createComment({ ...item, body: effect.body });
    case 'edit-comment':
      return octokit.issues.updateComment({ ...name, comment_id: effect.commentId, body: effect.body });
    case 'delete-comment':
      return octokit.issues.deleteComment({ ...name, comment_id: effect.commentId }).catch(absentOn(404));
    case 'close-duplicate': {
      // One call, so that no crash can leave it open and unmarked.
      const body = `Squad Tower opened this twice. It goes on in #${effect.original}.`;
      return octokit.issues.update({ ...item, body, labels: [], state: 'closed', state_reason: 'not_planned' });
    }
    case 'add-label':
      return octokit.issues.addLabels({ ...item, labels: [effect.label] });
    case 'remove-label':
      return octokit.issues.removeLabel({ ...item, name: effect.label }).catch(absentOn(404));
    case 'unassign':
      return octokit.issues.removeAssignees({ ...item, assignees: effect.assignees });
    case 'dispatch':
      return octokit.repos.createDispatchEvent({ ...name, event_type: effect.type, client_payload: effect.payload });
    case 'retarget':
      return octokit.pulls.update({ ...name, pull_number: effect.number, base: effect.base });
    case 'edit-issue':
      return octokit.issues.update({ ...item, body: effect.body });
    case 'close-issue':
      return octokit.issues.update({ ...item, state: 'closed', state_reason: effect.reason });
  }
}

export function writesOf(client: RepoClient): Writes {
  const { octokit, name } = client;
  return {
    async make(effect) {
      if (effect.kind === 'create-issue') {
        const { title, body, labels } = effect;
        const { data } = await octokit.issues.create({ ...name, title, body, labels });
        return effect.followUp?.({ repository: fullName(name), number: data.number }) ?? [];
      }
      if (effect.kind === 'merge') return effect.followUp(await merge(client, effect));
      if (effect.kind === 'check') await createCheck(client, effect).catch(explainRefusedCheck);
      else if (effect.kind === 'status') await createStatus(client, effect);
      else if (effect.kind === 'create-pull') await createPull(client, effect);
      else await write(effect, client);
      return [];
    },
  };
}
