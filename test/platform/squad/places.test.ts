import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCrewIn } from '../../../src/analysis/routing/member.js';
import { askRoute } from '../../../src/engine/queries/route.js';
import { Git } from '../../../src/platform/git/git.js';
import { commitTree } from '../../../src/platform/git/sparse.js';
import { layoutOfCommits, layoutOfFolder } from '../../../src/platform/squad/places.js';
import { tower } from '../../support/cli.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

const roster = (name: string) => `## Members\n| Name | Role |\n|-|-|\n| ${name} | Lead |\n`;
const outcome = ({ members, problems }) => members[0]?.name ?? problems[0]?.message;

test.runIf(process.platform === 'linux').each([
  [{ stateLocation: 'external', projectKey: 'shop', teamRoot: '.' }, /^Atlas$/, /outside the repository/],
  [{ stateLocation: 'external', projectKey: '..' }, /outside the repository/, /outside the repository/],
  [{ stateLocation: 'external', projectKey: '../projects/shop' }, /outside the repository/, /outside the repository/],
  [{ teamRoot: 'crew/../../absent' }, /not on this machine/, /outside the repository/],
  [{ teamRoot: '.\\crew\\.squad' }, /^Vault$/, /^Vault$/],
])('%j gives %s in a checkout and %s from commits', async (config, inCheckout, fromCommits) => {
  const settings = scratchFolder({ 'squad/projects/shop/team.md': roster('Atlas'), 'squad/team.md': roster('Other') });
  const files = { '.squad/config.json': JSON.stringify(config), 'crew/.squad/team.md': roster('Vault') };
  const { folder } = TestRepository.create(scratchFolder(), files);
  expect(outcome(await readCrewIn(await layoutOfFolder(folder, { XDG_CONFIG_HOME: settings })))).toMatch(inCheckout);
  const committed = await layoutOfCommits(await commitTree(new Git(folder), 'HEAD'), undefined);
  expect(outcome(await readCrewIn(committed))).toMatch(fromCommits);
});

test('in a monorepo the nearest squad routes, and the root names the squads and their unused lanes', async () => {
  const { folder } = TestRepository.create(scratchFolder(), {
    'web/.squad/team.md': roster('Atlas'),
    'web/src/a.ts': '',
    'api/.squad/team.md': roster('Vault'),
    'api/.squad/workstreams.json': '{"workstreams":[{"name":"core","labelFilter":"team:core"}]}',
  });
  const route = (below: string) => askRoute({ cwd: join(folder, below), env: {} }, { text: 'Help', onNote() {} });
  expect((await route('web/src'))?.member).toBe('Atlas');
  expect((await route(''))?.reasons.join()).toContain('there are squads in api and web');
  for (const [below, command] of [
    ['', 'scan'],
    ['', 'validate'],
    ['api', 'validate'],
  ]) {
    const { problems } = JSON.parse((await tower(['-C', join(folder, below), command, '--json'])).stdout);
    expect(problems[0].message).toContain("only at the repository's root");
  }
});
