import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tower } from '../support/cli.js';
import { git } from '../support/repository.js';
import { scratchFolder } from '../support/scratch.js';
import { Fleet, failsTests, repeatsMigration, TESTS } from './landing-work.js';
import { randomOf } from './random.js';

const { LANDING_AGENTS = '4', LANDING_CHANGES = '12', LANDING_SEED = '1' } = process.env;
const [agents, changes] = [Number(LANDING_AGENTS), Number(LANDING_CHANGES)];

test(`${agents} agents land ${changes} changes with git alone, through pushes and kills`, {
  timeout: 180_000 + changes * 5000,
}, async () => {
  const [origin, cwd, signs, cache] = [scratchFolder(), scratchFolder(), scratchFolder(), scratchFolder()];
  const random = randomOf(`mishaps ${LANDING_SEED}`);
  const fleet = new Fleet(origin, LANDING_SEED, changes > 50 ? 0.2 : 0.5);
  const unasked = [
    fleet.commit('release/1', 'old', ''),
    fleet.commit('forgotten', 'older', '', undefined, 1_700_000_000),
  ];
  git(cwd, 'clone', '-q', origin, '.');

  // Each mishap is a script that runs once, from inside the command: in its tests, or just before or after its push.
  const once = (name) => `if mv '${signs}/${name}' '${signs}/running' 2>/dev/null; then . '${signs}/running'; fi`;
  for (const hook of ['pre-receive', 'post-receive']) {
    writeFileSync(join(origin, 'hooks', hook), `#!/bin/sh\n${once(hook)}\n`, { mode: 0o755 });
  }
  const verify = `echo $PPID > '${signs}/pid'; ${once('verify')}; ${TESTS}`;
  const kill = `kill -9 $(cat '${signs}/pid')`;
  const outsiders = [];
  function push() {
    const sha = fleet.commit('release/side', `pushed-${outsiders.length}`, '');
    fleet.close([{ ref: 'release/side' }]);
    outsiders.push(sha);
    return `env -i PATH="$PATH" git -C '${origin}' update-ref refs/heads/main ${sha} ${sha}^`;
  }
  const mishaps = [
    () => ['pre-receive', push()],
    () => ['post-receive', kill],
    () => ['verify', push()],
    () => ['verify', kill],
    () => ['pre-receive', `${kill}; exit 1`],
    () => ['at random'],
  ];
  const run = () =>
    tower(['land', '--all', '--apply', '--json', '--verify', verify], { cwd, env: { SQUAD_TOWER_CACHE: cache } });

  const waited = [];
  let kills = 0;
  for (let wave = 0; fleet.works.length < changes; wave++) {
    const works = Array.from({ length: Math.min(agents, changes - fleet.works.length) }, () => fleet.propose());
    const [when, script] = (mishaps[wave] ?? random.pick(mishaps))();
    if (script) writeFileSync(join(signs, when), script);
    const first = run();
    const timer = script ? undefined : setTimeout(() => first.kill('SIGKILL'), random.below(2000));
    let result = await first;
    clearTimeout(timer);
    if (result.signal) [result, kills] = [await run(), kills + 1];
    expect(result.exitCode, result.stderr).toBe(0);

    // All that can land has: git and the rules themselves must find fault with each that is left.
    const history = git(origin, 'rev-list', 'main').split('\n');
    for (const work of works.filter(({ sha }) => !history.includes(sha))) {
      const tree = fleet.mergedTree(work);
      const files = tree ? fleet.filesAt(tree) : [];
      expect(!tree || work.kind === 'stray' || failsTests(files) || repeatsMigration(files), work.ref).toBe(true);
      expect(JSON.parse(result.stdout).changes).toContainEqual(
        expect.objectContaining({ ref: work.ref, verdict: 'wait' }),
      );
      waited.push(work);
    }
    fleet.close(works.filter((work) => waited.includes(work) || random.chance(0.7)));
  }

  // Every commit that main ever pointed to is sound, and still in its history.
  const history = git(origin, 'rev-list', 'main').split('\n');
  for (const commit of git(origin, 'reflog', '--format=%H', 'main').split('\n')) {
    const files = fleet.filesAt(commit);
    expect([failsTests(files), repeatsMigration(files), history.includes(commit)]).toEqual([false, false, true]);
  }
  expect(history).toEqual(expect.arrayContaining(outsiders));
  const merged = git(origin, 'log', '--merges', '--format=%P', 'main')
    .split('\n')
    .map((parents) => parents.split(' ')[1]);
  const landed = fleet.works.filter((work) => !waited.includes(work));
  expect(merged.sort()).toEqual(landed.map(({ sha }) => sha).sort());
  expect(landed.filter(({ kind }) => kind === 'stray' || kind === 'red')).toEqual([]);
  expect(unasked.filter((sha) => history.includes(sha))).toEqual([]);
  expect([kills > 0, outsiders.length > 0, waited.length > 0]).toEqual([true, true, true]);
  if (process.env.LANDING_CHANGES)
    console.log({
      landed: landed.length,
      waited: waited
        .map(({ kind }) => kind)
        .sort()
        .join(),
      kills,
      pushes: outsiders.length,
    });
});
