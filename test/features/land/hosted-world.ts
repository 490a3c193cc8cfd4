// Agents, CI and faults around the merge train. What is right is judged from git and from what the agents did.
import assert from 'node:assert/strict';
import { reconcile } from '../../../src/engine/reconcile.js';
import { randomOf } from '../../simulation/random.js';
import type { FakeGitHub } from '../../support/github/index.js';
import type { Edits } from '../../support/repository.js';

const TRAIN = 'squad-tower/train/main';
/** In a hundred changes. Those of the first three kinds come in pairs, of which only one can land. */
const KINDS = {
  conflict: 6,
  breakage: 4,
  clash: 4,
  fixedLater: 8,
  red: 2,
  unasked: 4,
  triaged: 2,
  draft: 2,
  dependent: 6,
  plain: 62,
};
type Kind = keyof typeof KINDS;
/** So that the smallest run has the kinds that matter most. */
const OPENING: Kind[] = [
  'clash',
  'clash',
  'breakage',
  'breakage',
  'dependent',
  'triaged',
  'conflict',
  'conflict',
  'fixedLater',
];

interface Work {
  number: number;
  branch: string;
  kind: Kind;
  after?: number;
  merges: number;
}

function editsOf(kind: Kind, branch: string, nth: number): Edits {
  const pair = Math.floor(nth / 2) + 1;
  if (kind === 'conflict') return { [`shared/${pair}.txt`]: branch };
  if (kind === 'breakage') return { [`db/${pair}_step${nth}.sql`]: '' };
  return kind === 'clash' ? { [`clash/${pair}_${nth}.txt`]: '' } : { [`${branch}.txt`]: branch };
}

export async function simulateLanding(
  hub: FakeGitHub,
  newFolder: () => string,
  size: { agents: number; changes: number; seed: string; isRough?: boolean },
  onRound?: (progress: string) => void,
) {
  const random = randomOf(size.seed);
  const odds = size.isRough
    ? { cutOff: 0.5, push: 0.25, rounds: 2 + size.changes / 3 }
    : { cutOff: 0.2, push: 0.04, rounds: 4 };
  hub.limits.lift();
  const files = { '.github/squad-tower.yml': 'landing: { method: squash, train: { checks: [test] } }' };
  const repo = hub.createRepository('acme/shop', { files, collaborators: { triager: 'triage' } });
  const { bare, tips } = repo.state;
  const works: Work[] = [];
  const faults: string[] = [];
  const figures = { ciRuns: 0, cutOffs: 0, pushesDuringMerges: 0, rounds: 0 };
  const isMerged = (number: number) => repo.state.pull(number).pull.merge !== undefined;

  /** Two migrations of one number, which a checker sees, or two files of one number in clash/, which only CI sees. */
  function isBroken(tree: string) {
    const numbered = bare.git(['ls-tree', '-r', '--name-only', tree]).match(/^(db|clash)\/\d+/gm) ?? [];
    return new Set(numbered).size < numbered.length;
  }
  function mayLand({ number, kind, after }: Work) {
    const isGreen = repo.checkOf(number, 'test')?.conclusion === 'success';
    return isGreen && !['unasked', 'triaged', 'draft'].includes(kind) && (!after || isMerged(after));
  }
  function push({ branch }: Work, conclusion: string) {
    repo.setCheck(repo.commit(branch, { [`${branch}.more.txt`]: String(random.below(1e9)) }), 'test', conclusion);
  }
  function propose(agent: number) {
    const deck = Object.entries(KINDS).flatMap(([kind, share]) => Array<Kind>(share).fill(kind as Kind));
    const kind = OPENING[works.length] ?? random.pick(deck);
    const branch = `agent-${agent}/work-${works.length}`;
    const after = kind === 'dependent' ? works.at(-2)?.number : undefined;
    const sha = repo.commit(branch, editsOf(kind, branch, works.filter((it) => it.kind === kind).length), {
      from: start,
    });
    const { number } = repo.openPull({
      head: branch,
      draft: kind === 'draft',
      body: after ? `Depends on #${after}` : '',
    });
    repo.setCheck(sha, 'test', kind === 'red' || kind === 'fixedLater' ? 'failure' : 'success');
    if (kind !== 'unasked') repo.addLabel(number, 'tower:land', kind === 'triaged' ? 'triager' : 'maintainer');
    works.push({ number, branch, kind, after, merges: 0 });
  }
  const start = tips.get('main');

  let isStormy = true;
  let requestsLeft = Infinity;
  hub.intercept(async ({ method, path }, proceed) => {
    // From the cut on nothing arrives, and the request at the cut takes effect without an answer.
    if (--requestsLeft < 0) return 'drop';
    const work = works.find(({ number }) => method === 'PUT' && path.endsWith(`/pulls/${number}/merge`));
    if (work && isStormy && random.chance(odds.push)) {
      figures.pushesDuringMerges++;
      if (random.chance(0.5)) push(work, 'success');
      else repo.commit('main', { 'notes.txt': String(random.below(1e9)) });
    }
    const wasAllowed = work && mayLand(work);
    const reply = await proceed();
    if (work && reply.status === 200) {
      work.merges++;
      if (!wasAllowed) faults.push(`#${work.number} (${work.kind}) landed unasked or unready`);
    }
    return requestsLeft === 0 ? 'drop' : reply;
  });

  const connection = { apiUrl: hub.url, token: hub.installationToken(), login: `${hub.app.slug}[bot]` };
  let cacheFolder = newFolder();
  let usualRequests = 60;
  let lastWrites = '';
  /** Whether anything was, or is left to be, written. */
  async function run() {
    const isCut = isStormy && random.chance(odds.cutOff);
    requestsLeft = isCut ? random.below(usualRequests) : Infinity;
    hub.clearLog();
    const report = await reconcile({ connection, repo: { owner: 'acme', repo: 'shop' }, cacheFolder }).catch(
      (error: unknown) => {
        if (requestsLeft > 0) throw error;
      },
    );
    if (requestsLeft > 0) {
      assert.deepEqual(report?.failures, []);
      lastWrites = report.outcomes.map(({ effect, status, reason }) => `${effect.kind} ${status} ${reason}`).join('; ');
      usualRequests = hub.requests.length;
      return report.again || report.outcomes.length > 0;
    }
    figures.cutOffs++;
    if (random.chance(0.5)) cacheFolder = newFolder();
    return true;
  }

  // A round lasts as long as one CI run, a quarter of an hour. In it each agent opens one pull request.
  for (let isBusy = true; isBusy; figures.rounds++) {
    assert.ok(figures.rounds < 20 + size.changes, `the queue never came to rest: ${lastWrites}`);
    // The hour's budget of writes is the real one, so time must pass.
    hub.advanceClock(15 * 60_000);
    isStormy = works.length < size.changes || figures.rounds < odds.rounds;
    const red = works.filter(
      ({ kind, number }) => kind === 'fixedLater' && repo.checkOf(number, 'test')?.conclusion === 'failure',
    );
    for (const work of red) push(work, 'success');
    for (let agent = 0; agent < size.agents && works.length < size.changes; agent++) propose(agent);
    isBusy = (await run()) || isStormy;
    const train = tips.get(TRAIN);
    if (train && !repo.checkOf(train, 'test')) {
      figures.ciRuns++;
      repo.setCheck(train, 'test', isBroken(train) ? 'failure' : 'success');
      isBusy = true;
    }
    const merged = works.filter(({ number }) => isMerged(number)).length;
    onRound?.(`Round ${figures.rounds + 1}: ${works.length} opened, ${merged} landed, ${figures.ciRuns} CI runs`);
  }

  const history = bare.git(['log', '--first-parent', '--format=%H %s', 'main']).split('\n');
  for (const commit of history) if (isBroken(commit.slice(0, 40))) faults.push(`the base was broken at ${commit}`);
  let wouldFail = 0;
  for (const work of works) {
    const commits = history.filter((commit) => commit.endsWith(`(#${work.number})`)).length;
    if (Math.max(commits, work.merges) > 1) faults.push(`#${work.number} landed twice`);
    const tree = !isMerged(work.number) && mayLand(work) && bare.mergedTree('main', work.branch);
    if (tree && isBroken(tree)) wouldFail++;
    else if (tree) faults.push(`#${work.number} (${work.kind}) could land, and did not`);
  }
  const landed = works.filter(({ number }) => isMerged(number)).length;
  // First in, first out: one run for each ready change that merges cleanly in its turn, and none lost to any fault.
  return { ...figures, faults, landed, ciRunsInTurn: landed + wouldFail };
}
