import { expect, it } from 'vitest';
import { lines } from '../../support/repository.js';
import { useShop } from '../../support/shop.js';

it('warns once before work starts, and says when that is over', async () => {
  const { repo, propose, run, writesOfNextRun } = await useShop({ 'yarn.lock': 'a\n' });
  const pull = propose('api-team/totals', { 'shared/types.ts': lines(30, { 3: 'total' }), 'yarn.lock': 'b\n' });
  const open = (body = 'Extend `shared/types.ts`.', label = 'team:ui') =>
    repo.openIssue({ title: 'Show totals', body, labels: [label] }).number;
  const [told, reworded, assigned, branched] = [open(), open(), open(), open()];
  repo.assign(assigned, 'writer');
  repo.commit(`ui-team/issue-${branched}-totals`, { 'ui/cart.ts': 'started\n' });
  const quiet = [assigned, branched, open(undefined, 'team:api'), open('Refresh `yarn.lock`.')];
  const said = (number: number) => repo.commentsOf(number).map(({ body }) => body);

  await run();
  expect(said(told)).toEqual([expect.stringContaining(`#${pull} (\`api-team\`) changes \`shared/types.ts\``)]);
  expect(quiet.flatMap(said)).toEqual([]);
  expect(await writesOfNextRun()).toEqual([]);

  repo.editIssue(reworded, { body: 'Only the wording.' });
  repo.mergePull(pull);
  await run();
  const over = [expect.stringContaining('The files are free again')];
  expect([told, reworded].map(said)).toEqual([over, over]);
});
