import { scopeTest } from '../../analysis/lanes/scope.js';
import { CONFIG_FILE } from '../../platform/config/schema.js';
import type { Sources } from '../../platform/forge/sources.js';
import { composeRequest } from '../../platform/squad/request-format.js';
import { listOf } from '../../util/text/words.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import { filingEffects } from '../shared/request-filing.js';
import type { Snapshot } from '../shared/snapshot.js';
import { type Contract, keyOf, subscribedAt } from './contract.js';
import { changesSince, commitAsOf, isEmpty, type Point, pointAt } from './contract-changes.js';
import { contractRequest, type Filed, filedAfter, idAfter, lastFiled } from './contract-request.js';
import { type Source, withSource } from './source.js';

async function follow(contract: Contract, source: Source, snapshot: Snapshot, sources: Sources): Promise<Advice> {
  const { forge } = sources;
  const { sha, repository } = source;
  const git = source.git.isolated();
  const key = keyOf(contract);
  const isSubscribed = scopeTest(contract.paths);
  const end = await pointAt(git, sha, isSubscribed);

  async function update({ issue, filing }: Filed): Promise<Advice> {
    if (filing.contract.end.digest === end.digest) return {};
    const changes = await changesSince(git, filing.contract.start, sha, isSubscribed);
    const request = contractRequest(contract, repository, changes, {
      ...filing,
      contract: { ...filing.contract, end },
    });
    return { effects: [{ kind: 'edit-issue', number: issue.number, body: composeRequest(request).body }] };
  }

  async function file(start: Point, id: string): Promise<Advice> {
    const request = contractRequest(contract, repository, await changesSince(git, start, sha, isSubscribed), {
      id,
      requester: (await forge.people.ownLogin()) ?? forge.people.workflowLogin,
      source: repository.fullName,
      contract: { v: 1, key, start, end },
    });
    // The second pass routes it.
    return { effects: await filingEffects(forge, request), again: true };
  }

  async function after(last: Filed | undefined): Promise<Advice> {
    if (last?.issue.state === 'open') return update(last);
    const since = await subscribedAt(sources.git.isolated(), snapshot.baseSha, key);
    // A request from before a break in the subscription is not continued.
    const start =
      last && Date.parse(last.issue.createdAt) >= since * 1000
        ? last.filing.contract.end
        : await pointAt(git, await commitAsOf(git, sha, since), isSubscribed);
    if (start.digest === end.digest) return {};
    const next = await filedAfter(forge, key, last, since);
    return next ? after(next) : file(start, idAfter(key, last));
  }

  const advice = await after(await lastFiled(forge, key));
  if (!isEmpty(end)) return advice;
  const paths = listOf(contract.paths, 5, 'or');
  return {
    ...advice,
    hints: [`No file of ${repository.fullName} matches ${paths}: check subscriptions.contracts in ${CONFIG_FILE}.`],
  };
}

export const subscriptions: Capability = {
  name: 'subscriptions',
  phase: 'upkeep',
  async advise(snapshot, sources) {
    const { contracts } = snapshot.settings.config.subscriptions;
    if (!sources.thorough || contracts.length === 0) return {};
    if (!snapshot.repository.hasIssues) {
      return { hints: ['A changed contract is reported in an issue: switch issues on for this repository.'] };
    }
    const keys = contracts.map(keyOf);
    const distinct = contracts.filter((contract, index) => keys.indexOf(keyOf(contract)) === index);
    return adviseOnEach(
      distinct,
      ({ from }) => `subscription to ${from}`,
      (contract) =>
        withSource(contract.from, snapshot, sources, (source) => follow(contract, source, snapshot, sources)),
    );
  },
};
