import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { REPOSITORY_EVENTS, reactionTo } from '../../../src/entrypoints/app/events.js';

const APP_ID = 7;
const place = { installation: { id: 3 }, repository: { full_name: 'acme/shop' } };
const shop = { repo: { owner: 'acme', repo: 'shop' }, installationId: 3, followUp: true };

test('app.yml subscribes to exactly the events that the server handles', () => {
  const manifest = parse(readFileSync(new URL('../../../app.yml', import.meta.url), 'utf8'));
  expect(manifest.default_events).toEqual([...REPOSITORY_EVENTS]);
});

test.each(['check_run', 'check_suite'])('our own %s starts a run only when someone asks for one', (event) => {
  const jobs = (action: string, id: number) =>
    reactionTo(event, { ...place, action, [event]: { app: { id } } }, APP_ID).jobs;
  expect(jobs('completed', APP_ID)).toEqual([]);
  expect(jobs('rerequested', APP_ID)).toEqual([{ ...shop, thorough: true }]);
  expect(jobs('completed', 8)).toEqual([{ ...shop, thorough: false }]);
});

test('a new installation, or a repository added to one, is read thoroughly', () => {
  const { installation, repository } = place;
  const expected = { jobs: [{ ...shop, thorough: true }], access: { installationId: 3, change: 'gained' } };
  expect(reactionTo('installation', { action: 'created', installation, repositories: [repository] }, APP_ID)).toEqual(
    expected,
  );
  expect(
    reactionTo(
      'installation_repositories',
      { action: 'added', installation, repositories_added: [repository] },
      APP_ID,
    ),
  ).toEqual(expected);
});

test.each([
  ['installation', { action: 'deleted', installation: place.installation, repositories: [place.repository] }],
  ['installation', { action: 'suspend', installation: place.installation, repositories: [place.repository] }],
  ['repository', { ...place, action: 'deleted' }],
  ['repository', { ...place, action: 'archived', repository: { ...place.repository, archived: true } }],
  ['push', { repository: place.repository }],
])('nothing is queued where the App cannot act: %s %#', (event, payload) => {
  expect(reactionTo(event, payload, APP_ID).jobs).toEqual([]);
});
