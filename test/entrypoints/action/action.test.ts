import { describe, expect, it } from 'vitest';
import { runAction } from '../../support/action.js';
import { git } from '../../support/repository.js';
import { useShop as useSmallShop } from '../../support/shop.js';

/** A repository that has a ledger keeps it however small it is, so these scenarios run as a busy one's do. */
async function useShop(...given: Parameters<typeof useSmallShop>) {
  const shop = await useSmallShop(...given);
  git(shop.repo.gitDir, 'update-ref', 'refs/tower/ledger', 'main');
  return shop;
}

const REQUEST = { title: 'Export orders', body: 'Please add an export.', labels: ['squad:cross-squad'] };

describe('reconcile', () => {
  it('posts the check, and leaves nothing for the App to repeat (claude-code-action#651)', async () => {
    const { hub, repo, propose, run } = await useShop();
    const first = propose('ui-team/a', { 'ui/cart.ts': 'a\n' });
    propose('ui-team/b', { 'ui/cart.ts': 'b\n' });
    const token = hub.actionsToken(repo);
    const step = await runAction(hub, repo, { inputs: { 'github-token': '' }, env: { GITHUB_TOKEN: token } });
    expect(step).toMatchObject({
      exitCode: 0,
      outputs: { writes: String(hub.writes().filter(({ path }) => path.startsWith('/repos/')).length), again: 'false' },
    });
    expect(step.stdout.split('\n').filter((line) => line.includes(token))).toEqual([`::add-mask::${token}`]);
    expect(step.summary).toContain('| done |');
    expect(repo.checkOf(first)).toBeDefined();
    expect(repo.commentsOf(first)).toHaveLength(1);
    await run();
    expect(repo.commentsOf(first)).toHaveLength(1);
  });

  it("puts the verdict in the summary when a fork's token is read-only (Guides#2748)", async () => {
    const { hub, repo } = await useShop();
    const { number } = repo.openPull({ head: 'x', labels: ['team:ui'], fork: { edits: { 'server/orders.ts': 'x' } } });
    const step = await runAction(hub, repo, {
      event: 'pull_request',
      payload: { pull_request: { number, head: { repo: { full_name: 'outsider/shop' } } } },
      inputs: { 'github-token': hub.actionsToken(repo, { readOnly: true }) },
    });
    expect(step).toMatchObject({ exitCode: 0, outputs: { writes: '0' } });
    expect(step.summary).toContain('server/orders.ts');
    expect(step.summary).toContain('read-only token');
    expect(step.stdout.match(/^::warning::.*fork/gm)).toHaveLength(1);
  });

  it('writes nothing in a dry run, and needs no summary file', async () => {
    const { hub, repo, propose } = await useShop();
    propose('ui-team/a', { 'ui/cart.ts': 'a\n' });
    const step = await runAction(hub, repo, { inputs: { 'dry-run': 'True' }, env: { GITHUB_STEP_SUMMARY: undefined } });
    expect(step.exitCode).toBe(0);
    expect(step.stdout).toContain('planned  check on #1');
    expect(hub.writes()).toEqual([]);
  });
});

it('does the work of a scheduled run that never came, and then not again for an hour', async () => {
  const { hub, repo, propose } = await useShop({ '.github/squad-tower.yml': 'sweep: { auto: true }' });
  const merge = (branch: string) => repo.mergePull(propose(branch, { 'ui/cart.ts': branch }), 'squash');
  const cleans = async (inputs = {}) =>
    (await runAction(hub, repo, { event: 'issues', inputs })).stdout.includes('squad/');
  merge('squad/1-cart');
  expect(await cleans({ 'github-token': hub.actionsToken(repo, { readOnly: true }) })).toBe(false);
  expect(await cleans()).toBe(true);
  merge('squad/2-cart');
  expect(await cleans()).toBe(false);
});

describe('respond', () => {
  it("answers the event's issue from a file, once", async () => {
    const { hub, repo } = await useShop();
    const { number } = repo.openIssue(REQUEST);
    const options = {
      event: 'issues',
      payload: { issue: { number } },
      inputs: { command: 'respond', 'response-file': 'out/answer.md', close: 'true' },
      files: { 'out/answer.md': '\ufeff## Done\n\n- it is **shipped**\n' },
    };
    const first = await runAction(hub, repo, options);
    expect(first).toMatchObject({ exitCode: 0, outputs: { 'answer-url': expect.stringContaining('#issuecomment-') } });
    const second = await runAction(hub, repo, options);
    expect(second).toMatchObject({ exitCode: 0, outputs: { writes: '0', 'answer-url': first.outputs['answer-url'] } });
    expect(repo.commentsOf(number).filter(({ body }) => body.includes('- it is **shipped**'))).toHaveLength(1);
    expect(repo.issue(number).state).toBe('closed');
  });

  it('fails when the answer cannot be posted', async () => {
    const { hub, repo } = await useShop();
    repo.openIssue(REQUEST);
    const token = hub.actionsToken(repo, { readOnly: true });
    const step = await runAction(hub, repo, {
      inputs: { command: 'respond', issue: '#1', response: 'Shipped today.', 'github-token': token },
    });
    expect(step.exitCode).toBe(1);
    expect(step.summary).toContain('Shipped today.');
  });
});

it('sweeps only when dry-run is false', async () => {
  const { hub, repo, propose } = await useShop();
  repo.mergePull(propose('squad/1-cart', { 'ui/cart.ts': 'a\n' }), 'squash');
  const dry = await runAction(hub, repo, { inputs: { command: 'sweep' } });
  expect(dry).toMatchObject({ exitCode: 0, outputs: { deleted: '[]', deletable: '["squad/1-cart"]' } });
  expect(hub.writes()).toEqual([]);
  const real = await runAction(hub, repo, { inputs: { command: 'sweep', 'dry-run': 'false' } });
  expect(real).toMatchObject({ exitCode: 0, outputs: { deleted: '["squad/1-cart"]', deletable: '[]' } });
  expect(real.summary).toMatch(/`squad\/1-cart` \| `\w+` \| deleted/);
});

it('fails with one line that cannot act as a workflow command', async () => {
  const { hub, repo } = await useShop();
  const step = await runAction(hub, repo, { inputs: { command: 'x\n::notice::a ##[group]b' } });
  expect(step.exitCode).toBe(1);
  expect(step.stdout.match(/^::[\w-]+|##\[/gm)).toEqual(['::add-mask', '::error']);
  expect(step.summary).toContain('use reconcile, respond, sweep or watch');
});

it('says once that another repository needs cross-repo-token, and masks that token', async () => {
  const { hub, repo } = await useShop();
  const billing = hub.createRepository('acme/billing', { collaborators: { maintainer: 'admin' } });
  for (const title of ['Export', 'Import'])
    repo.comment(repo.openIssue({ title }).number, '/tower delegate acme/billing');
  const without = await runAction(hub, repo);
  expect(without.exitCode).toBe(0);
  expect(without.stdout.match(/^::notice::.*cross-repo-token/gm)).toHaveLength(1);
  expect(billing.issues()).toEqual([]);

  const token = hub.tokenFor('maintainer');
  const { stdout } = await runAction(hub, repo, { inputs: { 'cross-repo-token': token } });
  expect(stdout.split('\n').filter((line) => line.includes(token))).toEqual([`::add-mask::${token}`]);
});
