import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../../../src/platform/git/git.js';
import { tower } from '../../support/cli.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

async function useNext() {
  const shop = await useShop();
  const env = { GITHUB_API_URL: shop.hub.url, GITHUB_TOKEN: shop.asApp.token, SQUAD_TOWER_CACHE: scratchFolder() };
  const next = (...args: string[]) => tower(['next', '--repo', 'acme/shop', ...args], { env });
  return { ...shop, env, next };
}

test('offers only what is ready, that which unblocks most first', async () => {
  const { hub, repo, env, next } = await useNext();
  const labels = ['team:ui'];
  repo.openIssue({ title: 'Plain', labels });
  repo.openIssue({ title: 'Base types', labels });
  repo.openIssue({ labels, body: 'Depends on #2' });
  repo.openIssue({ labels, body: 'Depends on #3' });
  repo.openIssue({ title: 'Orders', labels: ['team:api'] });
  repo.openIssue({ labels, body: 'Change `server/orders.ts`' });
  repo.openIssue({ labels: [...labels, 'Status:On-Hold'] });
  repo.openIssue({ labels, assignees: ['writer'] });
  repo.openIssue({ labels, author: 'outsider' });
  repo.openIssue({ labels: [...labels, 'squad:cross-squad'] });
  repo.openIssue({ title: 'Loose end' });

  expect(JSON.parse((await next('--team', 'ui-team', '--json')).stdout).issues).toMatchObject([
    { number: 2, unblocks: 2, branch: 'ui-team/issue-2-base-types' },
    { number: 1, unblocks: 0 },
  ]);
  const { stdout } = await next();
  expect(stdout.match(/^\S.*(?=:)|#\d+/gm)).toEqual(['ui-team', '#2', '#1', 'api-team', '#5', 'No team', '#11']);

  const cwd = scratchFolder();
  await new Git(cwd).run(['init', '--quiet']);
  await new Git(cwd).run(['remote', 'add', 'origin', repo.cloneUrl]);
  writeFileSync(join(cwd, '.squad-workstream'), 'api-team\r\n');
  const inClone = await tower(['next', '--json'], { cwd, env });
  expect(JSON.parse(inClone.stdout)).toMatchObject({ team: 'api-team', issues: [{ number: 5 }] });
  expect(hub.writes()).toEqual([]);
});

test('says why nothing is ready, and which teams there are', async () => {
  const { repo, next } = await useNext();
  repo.openIssue({ labels: ['team:api'] });
  repo.openIssue({ labels: ['team:ui'], body: 'Blocked by #1' });
  expect(await next('--team', 'ui')).toMatchObject({
    exitCode: 0,
    stdout: 'Nothing is ready for ui-team.\n1 blocked: #2 (waits for #1).',
  });
  expect(await next('--team', 'ui-taem')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('did you mean "ui-team"?'),
  });
});

test.each([[[]], [['--repo', 'acme/shop']]])('says in one line what it needs (%j)', async (args) => {
  expect(await tower(['next', ...args])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^.*GITHUB_TOKEN.*$/),
  });
});
