import { messageOf, TowerError } from '../util/errors.js';
import { pushLeased } from '../platform/git/push.js';
import { absentOn, hasStatus } from '../platform/github/errors.js';
import type { RepoReader } from '../platform/github/reader.js';
import { fullName } from '../platform/forge/repo-name.js';
import { CHECK_NAME, type CheckEffect, type CreatePullEffect, type Effect } from '../platform/forge/effects.js';
import type { Sources } from '../features/shared/snapshot.js';

/** Always a new run: an update would append its annotations, and only the App that made a run may update it. */
function createCheck(
  { github }: Sources,
  { sha, externalId, verdict, title, summary, annotations }: CheckEffect,
): Promise<unknown> {
  return github.octokit.checks.create({
    ...github.name,
    name: CHECK_NAME,
    head_sha: sha,
    external_id: externalId,
    ...(verdict === 'pending' ? { status: 'in_progress' } : { status: 'completed', conclusion: verdict }),
    output: {
      title,
      summary,
      annotations: annotations.map(({ path, line, level, message }) => ({
        path,
        start_line: line,
        end_line: line,
        annotation_level: level,
        message,
      })),
    },
  });
}

async function createPull(
  { git, github }: Sources,
  { head, base, title, body, updates }: CreatePullEffect,
): Promise<void> {
  if (updates.length > 0) await pushLeased(git, updates);
  await github.octokit.pulls.create({ ...github.name, head, base, title, body }).catch((error: unknown) => {
    // The listing that we read did not show it yet.
    if (!(hasStatus(error, 422) && /already exists/i.test(messageOf(error)))) throw error;
  });
}

function write(
  effect: Exclude<Effect, { kind: 'check' | 'push' | 'create-issue' | 'create-pull' }>,
  { octokit, name }: RepoReader,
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
    case 'edit-issue':
      return octokit.issues.update({ ...item, body: effect.body });
    case 'close-issue':
      return octokit.issues.update({ ...item, state: 'closed', state_reason: effect.reason });
  }
}

/** Makes one write, and returns those that follow from it. */
export async function apply(effect: Effect, sources: Sources): Promise<Effect[]> {
  if (effect.kind === 'push') await effect.confirm?.();
  if (effect.kind === 'check' || effect.kind === 'push') {
    await (effect.kind === 'check' ? createCheck(sources, effect) : pushLeased(sources.git, effect.updates));
    return [];
  }
  if (effect.kind === 'create-pull') return createPull(sources, effect).then(() => []);
  const github = effect.repository ? await sources.elsewhere(effect.repository) : sources.github;
  if (!github) throw new TowerError(`there are no credentials for ${effect.repository}`);
  if (effect.kind !== 'create-issue') return write(effect, github).then(() => []);
  const { title, body, labels } = effect;
  const { data } = await github.octokit.issues.create({ ...github.name, title, body, labels });
  return effect.followUp?.({ repository: fullName(github.name), number: data.number }) ?? [];
}
