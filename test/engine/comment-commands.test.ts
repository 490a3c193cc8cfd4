import { expect, test } from 'vitest';
import { commandIn } from '../../src/features/shared/comment-command.js';
import { DAY_MS } from '../../src/util/time.js';
import { useShop } from '../support/shop.js';

test.each([
  ['/tower help', { name: 'help', args: [] }],
  ['\r\n /Tower  Delegate acme/Infra\r\nPlease.', { name: 'delegate', args: ['acme/Infra'] }],
  ['> /tower help', undefined],
  ['Try /tower help', undefined],
  ['/towering', undefined],
])('%j is read as %j', (body, expected) => {
  const comment = { id: 1, url: '', author: { login: 'writer', isBot: false }, body, createdAt: 'a', updatedAt: 'a' };
  expect(commandIn(comment)).toEqual(expected);
  expect(commandIn({ ...comment, updatedAt: 'b' })).toBeUndefined();
});

test('each command is answered once; an old one, or that of a strange bot, never', async () => {
  const { hub, repo, run, writesOfNextRun } = await useShop();
  const issue = repo.openIssue({ title: 'Talk' }).number;
  hub.advanceClock(-8 * DAY_MS);
  repo.comment(issue, '/tower old', 'writer');
  hub.advanceClock(8 * DAY_MS);
  repo.comment(issue, '/tower echo', 'parrot[bot]');
  for (const line of ['help', 'acept', 'accept']) repo.comment(issue, `/tower ${line}`, 'outsider');
  await run();
  expect(
    repo
      .commentsOf(issue)
      .slice(5)
      .map(({ body }) => body),
  ).toEqual([
    expect.stringContaining('`/tower delegate OWNER/REPO`'),
    expect.stringContaining('Did you mean `/tower accept`?'),
    expect.stringContaining('needs write access'),
  ]);
  expect(await writesOfNextRun()).toEqual([]);
});
