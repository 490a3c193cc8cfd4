import { longLivedTest } from '../../../analysis/changes/long-lived.js';
import { containment } from '../../../analysis/changes/pairs.js';
import { hasLabel } from '../../../platform/forge/labels.js';
import type { Git } from '../../../platform/git/git.js';
import { groupBy } from '../../../util/collections.js';
import { code } from '../../../util/text/markdown.js';
import { listOf } from '../../../util/text/words.js';
import type { Advice, Capability } from '../../shared/advice.js';
import { failureOf, mergeAdvice } from '../../shared/each.js';
import type { OpenPull, Snapshot } from '../../shared/snapshot.js';
import { noticeOn, waitNotice } from './notices.js';
import { advanceQueue } from './queue.js';
import { isOfLandingTeam, LAND_LABEL } from './request.js';
import { deletionOf, readTrains, type Train } from './train.js';
import { reasonOf } from './waits.js';

function mayBeWanted(pull: OpenPull, { settings }: Snapshot): boolean {
  return hasLabel(pull, LAND_LABEL) || isOfLandingTeam(pull, settings.config);
}

async function landInto(
  name: string,
  pulls: readonly OpenPull[],
  train: Train | undefined,
  snapshot: Snapshot,
  git: Git,
): Promise<Advice> {
  const { branches, settings, repository, assessment } = snapshot;
  const forge = assessment.hosted?.forge;
  const base = branches.find((branch) => branch.name === name);
  if (!forge || !base) return {};
  if (!longLivedTest(settings.config, repository.defaultBranch)(name)) {
    const reason = `Its base ${code(name)} is neither the default branch nor long-lived. Change the base, or list it under \`branches.longLived\`.`;
    return {
      notices: pulls.map((pull) => {
        const holds = assessment.known.get(pull.change)?.findings.filter((finding) => finding.holds) ?? [];
        return waitNotice(pull, holds.length > 0 ? holds.map(reasonOf) : [reason]);
      }),
    };
  }
  const rules = await forge.changes.mergeRules(name);
  // A queue that classic branch protection asks for shows only in its branches.
  if (rules.hasQueue || branches.some((branch) => branch.name.startsWith(`gh-readonly-queue/${name}/pr-`))) {
    const text = `**Squad Tower does not land this:** ${code(name)} has GitHub's own merge queue. Choose "Merge when ready" to join it.`;
    return {
      notices: pulls.map((pull) => noticeOn(pull, text)),
      hints: [`Nothing is landed into ${name}, which has GitHub's own merge queue.`],
    };
  }
  const method = settings.config.landing.method ?? rules.methods[0];
  if (!method || !rules.methods.includes(method)) {
    const reason = `The merge methods that ${code(name)} allows are ${listOf(rules.methods.map(code)) || 'none'}. Change \`landing.method\` or the repository's rules.`;
    return { notices: pulls.map((pull) => ({ ...waitNotice(pull, [reason]), opens: true })) };
  }
  return advanceQueue(pulls, train, { snapshot, forge, git, base, rules, method });
}

/** The run's snapshot may rest on the ledger, so it only says which pull requests to read again. */
async function readAgain(pulls: readonly OpenPull[], snapshot: Snapshot): Promise<Snapshot | undefined> {
  const wanted = new Set(pulls.map(({ change }) => change));
  const contained = snapshot.assessment.pairs.flatMap((pair) => containment(pair) ?? []);
  const changes = [...wanted, ...contained.flatMap(({ outer, inner }) => (wanted.has(outer) ? inner : []))];
  const numbers = new Set(changes.map(({ pull }) => pull?.number));
  return pulls.length > 0 ? snapshot.withoutLedger?.(({ number }) => numbers.has(number)) : undefined;
}

/** `tower:land` and `landing.teams`. It is in an early phase so that no other write on a pull request precedes its merge. */
export const landing: Capability = {
  name: 'landing',
  phase: 'command',
  async advise(snapshot, { git }) {
    const trains = await readTrains(git, snapshot);
    const wanted = groupBy(snapshot.pulls, (pull) => mayBeWanted(pull, snapshot));
    const unwanted = wanted.get(false) ?? [];
    const advice: Advice[] = [{ notices: unwanted.map((pull) => noticeOn(pull, 'Landing is no longer asked for.')) }];
    const direct = await readAgain(wanted.get(true) ?? [], snapshot);
    const byBase = groupBy(direct?.pulls.filter((pull) => mayBeWanted(pull, direct)) ?? [], ({ baseRef }) => baseRef);
    for (const [base, pulls] of byBase) {
      if (direct)
        advice.push(
          await landInto(base, pulls, trains.get(base), direct, git).catch(failureOf(`landing into ${base}`)),
        );
    }
    const idle = [...trains].flatMap(([base, train]) => (byBase.has(base) ? [] : deletionOf(train)));
    return mergeAdvice([...advice, { effects: idle, failures: direct?.assessment.failures }]);
  },
};
