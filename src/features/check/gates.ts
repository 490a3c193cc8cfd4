import type { Config } from '../../platform/config/schema.js';
import { CHECK_NAME } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { OtherCheck } from '../../platform/forge/model.js';
import { unique } from '../../util/collections.js';
import { bullets, code, paragraphs } from '../../util/text/markdown.js';
import { count, listOf, sameName } from '../../util/text/words.js';
import type { Finding } from '../shared/advice.js';
import type { OpenPull } from '../shared/snapshot.js';

/** What the workflows of a pull request's teams ask for together: the strictest of each. */
export interface Gates {
  mode: Config['lanes']['mode'];
  approvals: number;
  checks: string[];
}

export interface GateFacts {
  approvers: string[];
  checks: OtherCheck[];
}

export function gatesOf({ teams }: Pick<OpenPull, 'teams'>, { lanes, workflows }: Config): Gates {
  const asked = teams.map(({ workflow }) => (Object.hasOwn(workflows, workflow) ? workflows[workflow] : undefined));
  const modes = asked.length > 0 ? asked.map((workflow) => workflow?.mode ?? lanes.mode) : [lanes.mode];
  return {
    mode: modes.includes('enforce') ? 'enforce' : 'advisory',
    approvals: Math.max(0, ...asked.map((workflow) => workflow?.approvals ?? 0)),
    // Our own check would wait for itself.
    checks: unique(asked.flatMap((workflow) => workflow?.checks ?? [])).filter((name) => name !== CHECK_NAME),
  };
}

/** Anyone may review a public pull request, so only those with write access count, as in GitHub's own rule. */
async function readApprovers(forge: Forge, pull: OpenPull): Promise<string[]> {
  const verdicts = (await forge.changes.reviews(pull)).filter(
    ({ state }) => state !== 'COMMENTED' && state !== 'PENDING',
  );
  const approvers: string[] = [];
  for (const [login, state] of new Map(verdicts.map((review) => [review.author.login, review.state]))) {
    if (state === 'APPROVED' && !sameName(login, pull.author.login) && (await forge.people.canWrite(login))) {
      approvers.push(login);
    }
  }
  return approvers;
}

export async function readGateFacts(forge: Forge, pull: OpenPull, gates: Gates): Promise<GateFacts> {
  const others = gates.checks.length > 0 ? await forge.changes.otherChecks(pull.head.sha) : [];
  return {
    approvers: gates.approvals > 0 ? await readApprovers(forge, pull) : [],
    checks: gates.checks.map((name) => others.find((check) => check.name === name) ?? { name, state: 'waiting' }),
  };
}

export function gateFindings(pull: OpenPull, gates: Gates, { approvers, checks }: GateFacts): Finding[] {
  if (gates.approvals === 0 && checks.length === 0) return [];
  const named = (wanted: string): string[] => checks.filter(({ state }) => state === wanted).map(({ name }) => name);
  const [failed, waiting] = [named('failed'), named('waiting')];
  const missing = gates.approvals - approvers.length;
  const awaited = [...(missing > 0 ? [count(missing, 'approval')] : []), ...waiting];
  const approvals = `${approvers.length} of ${count(gates.approvals, 'approval')} from people with write access`;
  const markdown = paragraphs(
    "### The team's workflow",
    bullets([
      ...(gates.approvals > 0 ? [approvals] : []),
      ...checks.map(({ name, state }) => `${code(name)}: ${state}`),
    ]),
  );
  if (failed.length > 0)
    return [{ pull: pull.number, level: 'fail', headline: `${listOf(failed, 3)} failed`, markdown }];
  if (awaited.length === 0) return [{ pull: pull.number, level: 'info', headline: 'Workflow met', markdown }];
  return [{ pull: pull.number, level: 'wait', headline: `Waiting for ${listOf(awaited, 3)}`, markdown }];
}
