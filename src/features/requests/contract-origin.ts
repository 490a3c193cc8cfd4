import { loadSettings } from '../../platform/config/settings.js';
import { absentIf } from '../../platform/forge/errors.js';
import type { Reference } from '../../platform/forge/references.js';
import { asRepoName, fullName } from '../../platform/forge/repo-name.js';
import type { Sources } from '../../platform/forge/sources.js';
import { sameName } from '../../util/text/words.js';
import { DAY_MS } from '../../util/time.js';
import type { RequestStatus } from './status.js';

const LOOK_BACK_MS = 30 * DAY_MS;

/**
 * For a subscription's request, the source's last pull request that changed the contract. Anyone may subscribe to a
 * public repository, so only a source that lists this one in `subscriptions.shareWith` hears back.
 */
export async function contractOrigin(status: RequestStatus, sources: Sources): Promise<Reference | undefined> {
  const { issue, request, filedByUs } = status;
  const source = filedByUs && request.type === 'contract-change' && asRepoName(request.from ?? '');
  const there = source && (await sources.elsewhere(fullName(source)));
  const repository = there && (await there.repository().catch(absentIf('forbidden', 'missing')));
  if (!there || !repository) return undefined;
  const { shareWith } = (await loadSettings(there.files)).config.subscriptions;
  if (!shareWith.some((name) => sameName(name, fullName(sources.forge.name)))) return undefined;
  const since = new Date(Date.parse(issue.createdAt) - LOOK_BACK_MS).toISOString();
  const [last] = (await there.changes.mergedInto(repository.defaultBranch, since))
    .filter(({ mergeCommit, head }) => [mergeCommit, head.sha].some((sha) => issue.body.includes(`/commit/${sha}`)))
    .sort((a, b) => b.mergedAt.localeCompare(a.mergedAt));
  return last && { repository: repository.fullName, number: last.number };
}
