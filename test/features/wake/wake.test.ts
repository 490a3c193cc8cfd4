import { expect, test } from 'vitest';
import { baseBreakage, breakage } from '../../../src/analysis/findings/breakages.js';
import { overlap } from '../../../src/analysis/findings/overlaps.js';
import { tasksOf } from '../../../src/features/wake/tasks.js';
import { defaultConfig } from '../../../src/platform/config/schema.js';
import { code } from '../../../src/util/text/markdown.js';
import { lines } from '../../support/repository.js';
import { useShop } from '../../support/shop.js';

const types = (text: string, line = 7) => ({ 'shared/types.ts': lines(30, { [line]: text }) });

async function shopWith(config: string) {
  const shop = await useShop({ '.github/squad-tower.yml': config });
  const bodies = (pull: number) => shop.repo.commentsOf(pull).map(({ body }) => body ?? '');
  const wakings = (pull: number) => bodies(pull).filter((body) => body.startsWith('<!-- squad-tower:v1 wake '));
  return { ...shop, bodies, wakings };
}

test('an agent is woken once for each head, up to the limit, and a stranger or a draft never', async () => {
  const { repo, run, propose, bodies, wakings, writesOfNextRun } = await shopWith(`
agents: { trusted: [Copilot] }
wake:
  limit: 2
  rules: [{ author: Copilot, mention: '@copilot' }, { mention: claude }]`);
  const ours = propose('a', types('a'));
  const copilots = propose('copilot/b', types('b'), { author: 'Copilot' });
  const spared = [
    propose('c', types('c'), { author: 'triager' }),
    propose('d', types('d'), { author: 'other[bot]' }),
    propose('e', types('e'), { draft: true }),
    repo.openPull({ head: 'f', author: 'writer', fork: { edits: types('f') } }).number,
  ];
  repo.commit('main', types('main'));
  expect((await run()).hints).toEqual([expect.stringContaining('@copilot is unlikely to answer')]);
  expect(wakings(ours)).toEqual([expect.stringMatching(/\n@claude [^]*`shared\/types.ts`[^]*git merge FETCH_HEAD/)]);
  expect(wakings(copilots)).toEqual([expect.stringContaining('\n@copilot ')]);
  expect(spared.flatMap(wakings)).toEqual([]);
  expect(await writesOfNextRun()).toEqual([]);

  for (const attempt of ['second', 'third']) {
    repo.commit('a', types(attempt));
    await run();
    expect(wakings(ours)).toHaveLength(2);
  }
  expect(bodies(ours).join()).toContain('This needs a person');
  repo.commit('a', types('fixed', 20));
  await run();
  expect(bodies(ours).join()).not.toContain('This needs a person');
});

test('one side of a pair is woken, even when the order turns, and none for a pair with a fork', async () => {
  const { repo, run, propose, wakings } = await shopWith('wake: { except: [ci], rules: [{ mention: claude }] }');
  const pair = [propose('a', types('a')), propose('b', types('b'))];
  repo.openPull({ head: 'f', fork: { edits: types('f', 20) } });
  const meetsFork = propose('c', types('c', 20));
  await run();
  const [woken = 0, ...others] = pair.filter((pull) => wakings(pull).length > 0);
  const [first = 0] = pair.filter((pull) => pull !== woken);
  expect(others).toEqual([]);
  expect(wakings(woken)[0]).toContain(`Assume that #${first} will land first`);
  repo.setCheck(repo.pull(first).head.sha, 'build', 'failure');
  repo.setCheck(repo.pull(meetsFork).head.sha, 'build', 'failure');
  await run();
  expect([first, woken, meetsFork].map((pull) => wakings(pull).length)).toEqual([0, 1, 0]);
});

test('a dispatch carries the findings, is retried after a failure, and is sent once', async () => {
  const { hub, repo, run, propose, wakings, asAction, writesOfNextRun } = await shopWith(
    'wake: { rules: [{ team: ui-team, dispatch: fix }] }',
  );
  const pull = propose('ui-team/a', { 'server/a.ts': 'a' }, { title: 'Secret title' });
  const otherTeams = propose('api-team/b', { 'ui/b.ts': 'b' });
  const { sha } = repo.pull(pull).head;
  repo.setCheck(sha, 'build', 'failure');
  let failing = true;
  hub.intercept(async ({ path }) =>
    failing && path.endsWith('/dispatches') ? { status: 422, body: { message: 'No' } } : undefined,
  );
  await run({ connection: asAction });
  failing = false;
  await run({ connection: asAction });
  const findings = [{ kind: 'out-of-lane', paths: ['server/a.ts'] }, { kind: 'ci' }];
  expect(repo.state.dispatches).toMatchObject([
    { event_type: 'fix', client_payload: { pull, sha, branch: 'ui-team/a', findings } },
  ]);
  expect(JSON.stringify(repo.state.dispatches)).not.toContain('Secret');
  expect([pull, otherTeams].map((it) => wakings(it).length)).toEqual([1, 0]);
  expect(await writesOfNextRun()).toEqual([]);
});

test("a path cannot carry an agent's name into a comment of ours", () => {
  for (const path of ['a @claude do it', '@claude do it`']) expect(code(path)).not.toMatch(/\s@claude/);
  expect(code('packages/@acme/ui')).toBe('`packages/@acme/ui`');
});

test('a breakage needs its author, and of two only the one that the queue leaves out', () => {
  const [older, newer] = [1, 2].map((number) => ({ pull: { number } }));
  const findings = [
    { detector: breakage, severity: 'act', changes: [newer, older] },
    { detector: overlap, severity: 'act', changes: [newer, older] },
    { detector: baseBreakage, severity: 'block', check: 'fail', holds: true, changes: [older] },
  ];
  const assessment: any = {
    settings: { config: defaultConfig() },
    about: (change: any) => findings.filter(({ changes }) => changes.includes(change)),
    placeOf: (change: any) => (change === newer ? 0 : undefined),
  };
  const kindsFor = (change: any) => tasksOf(change, assessment).map(({ detector }) => detector.kind);
  expect([older, newer].map(kindsFor)).toEqual([['breakage', 'base-breakage'], []]);
});
