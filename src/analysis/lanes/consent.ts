import { z } from 'zod';
import type { Settings } from '../../platform/config/settings.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Actor, Pull } from '../../platform/forge/model.js';
import type { Git } from '../../platform/git/git.js';
import { commitFiles, isInHistory } from '../../platform/git/objects.js';
import { teamNamed } from '../../platform/squad/team-names.js';
import { unique } from '../../util/collections.js';
import { sha256 } from '../../util/digest.js';
import { UnreadableFile } from '../../util/files.js';
import { oncePer } from '../../util/once.js';
import { sameName } from '../../util/text/words.js';
import { isLogin, mayAct } from '../people/may-act.js';
import { readReplies } from '../people/replies.js';
import { codeownerFinder, readCodeowners } from './codeowners.js';
import type { Violation } from './violation.js';

export interface ConsentSources {
  forge: Forge;
  git: Git;
  settings: Settings;
  /** The commit from which the settings come. */
  rulesAt: string;
}

const allowReply = z.object({ to: z.number(), allows: z.array(z.string()) });

/** How our reply to `/tower allow` names a path, so that a thousand fit in its marker. */
export function pathDigest(path: string): string {
  return sha256(path, 24);
}

/** A file that can never be read, such as a link, must not leave the check without a verdict for good. */
function noRules(error: unknown): [] {
  if (error instanceof UnreadableFile) return [];
  throw error;
}

const codeownersOf = oncePer(async (_: Settings, { git, rulesAt }: ConsentSources) =>
  codeownerFinder(await readCodeowners(commitFiles(git, rulesAt)).catch(noRules)),
);

/** Who speaks for a path's owners: their `lanes.reviewers`, and its code owners. Nobody owns the rules. */
export async function reviewersOf({ path, owners }: Violation, sources: ConsentSources): Promise<string[]> {
  if (owners.length === 0) return [];
  const { teams, config } = sources.settings;
  const listed = Object.entries(config.lanes.reviewers).flatMap(([name, logins]) =>
    owners.includes(teamNamed(teams, name)?.name ?? '') ? logins : [],
  );
  return unique([...listed, ...(await codeownersOf(sources.settings, sources))(path)]);
}

/** Where nobody is named for the path, anyone who could override may give consent. */
export async function mayAllow(
  actor: Actor,
  pull: Pull,
  violation: Violation,
  sources: ConsentSources,
): Promise<boolean> {
  const { forge, settings } = sources;
  if (settings.config.lanes.override === 'other' && sameName(actor.login, pull.author.login)) return false;
  const named = await reviewersOf(violation, sources);
  if (violation.owners.length === 0 || (named.length > 0 && !named.some((name) => isLogin(actor, name)))) return false;
  return forge.people.canWrite(actor.login);
}

/** A commit that was pushed over may or may not be in the mirror, so it never counts. */
async function pathsAt(git: Git, base: string, commit: string, head: string): Promise<Set<string>> {
  if (!(await isInHistory(git, commit, head))) return new Set();
  const args = ['diff', '-z', '--name-only', '--no-renames', `${base}...${commit}`, '--'];
  return new Set(await git.isolated().fields(args));
}

/** By path, who has consented to its change on the owners' behalf. `base` is the tip of the pull request's base. */
export async function readConsent(
  pull: Pull,
  base: string,
  violations: readonly Violation[],
  sources: ConsentSources,
): Promise<Map<string, string>> {
  const { forge, git, settings } = sources;
  const consent = new Map<string, string>();
  for (const { by, facts } of await readReplies(forge, pull, 'allow', allowReply)) {
    const digests = new Set(facts.allows);
    for (const violation of violations.filter(({ path }) => digests.has(pathDigest(path)))) {
      if (await mayAllow(by, pull, violation, sources)) consent.set(violation.path, by.login);
    }
  }

  const left = violations.filter(({ path }) => !consent.has(path));
  const named = await Promise.all(left.map(async (it) => ({ path: it.path, names: await reviewersOf(it, sources) })));
  if (named.every(({ names }) => names.length === 0)) return consent;
  const decided = await forge.changes.reviews(pull);
  for (const { author, state, commit } of new Map(decided.map((it) => [it.author.login, it])).values()) {
    const theirs = named.filter(({ names }) => names.some((name) => isLogin(author, name)));
    if (state !== 'approved' || !commit || theirs.length === 0 || sameName(author.login, pull.author.login)) continue;
    if (!(await mayAct(forge.people, settings.config, author, 'work'))) continue;
    const seen = commit === pull.head.sha ? undefined : await pathsAt(git, base, commit, pull.head.sha);
    for (const { path } of theirs) if (seen?.has(path) ?? true) consent.set(path, author.login);
  }
  return consent;
}
