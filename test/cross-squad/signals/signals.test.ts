import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  acknowledge,
  readInbox,
  readOutbox,
  readTeamDirectory,
  relaySignals,
  sendSignal,
  teamStatuses,
  watchInbox,
} from '../../../src/cross-squad/signals/index.js';
import { tower } from '../../support/cli.js';
import { scratchFolder } from '../../support/scratch.js';

const json = JSON.stringify;
const INBOX = '.squad/signals/inbox';
const WEB = 'teams/web/.squad';
const note = { type: 'report', subject: 'Done' };

async function federation(files: Record<string, string> = {}) {
  const root = scratchFolder({
    '.squad/teams.json': json({
      teams: [
        { domain: 'web', domainId: 'id-web', location: 'teams/web' },
        { domain: 'old', location: 'teams/old', status: 'retired' },
      ],
    }),
    '.squad/workstreams.json': json({ workstreams: ['ui', 'db'].map((name) => ({ name, labelFilter: name })) }),
    [`${WEB}/team.md`]: '',
    '.worktrees/api/README.md': '',
    ...files,
  });
  const directory = await readTeamDirectory(root);
  return { root, directory, inbox: (team?: string) => readInbox(directory, { team }).signals };
}

test('any subject in one millisecond gets a file of its own', async () => {
  const { root, directory, inbox } = await federation();
  const subjects = ['日本語', '../../x', 'a'.repeat(5000), 'same', 'same', 'same'];
  subjects.push(...fc.sample(fc.string({ unit: 'binary' }), { seed: 7, numRuns: 10 }).map((text) => `!${text}`));
  const now = new Date(1706611200000);
  await Promise.all(subjects.map((subject) => sendSignal(directory, { ...note, to: 'ID-WEB', subject }, now)));
  expect(
    inbox('web')
      .map(({ subject }) => subject)
      .sort(),
  ).toEqual(subjects.sort());
  for (const name of readdirSync(join(root, WEB, 'signals/inbox')))
    expect(name).toMatch(/^1706611200000-report-[a-z0-9-]+\.json$/);
});

test('a broadcast reaches each active team, which acknowledges for itself, and is not relayed again', async () => {
  const { directory, inbox } = await federation();
  const { signals } = await sendSignal(directory, { ...note, to: 'all' });
  expect(signals.map(({ to }) => to)).toEqual(['id-web', 'api', 'ui', 'db']);
  await acknowledge(directory, inbox('ui')[0]?.id ?? '', { team: 'ui' });
  expect(['ui', 'db', 'meta-squad'].map((team) => inbox(team).length)).toEqual([0, 1, 0]);
  for (const { file } of signals) rmSync(file);
  expect((await relaySignals(directory)).delivered).toEqual([]);
  expect((await readOutbox(directory)).signals.map(({ delivered }) => delivered)).toEqual([true, true, true, true]);
});

test("a reply from a team's folder goes back to the sender", async () => {
  const { root, directory, inbox } = await federation();
  const replyTo = (await sendSignal(directory, { ...note, to: 'web' })).signals[0]?.id;
  await sendSignal(await readTeamDirectory(join(root, 'teams/web')), { ...note, replyTo });
  expect(inbox()).toMatchObject([{ from: 'id-web', to: 'meta-squad', replyTo }]);
});

test('three shapes are read by the time inside, past broken files', async () => {
  const { directory } = await federation({
    [`${INBOX}/a.json`]: json({ ...note, id: 'main', timestamp: '2026-01-03T00:00:00Z' }),
    [`${INBOX}/deep/b.json`]: `\uFEFF${json({ ...note, id: 'legacy', ts: '2026-01-03T01:00:00+09:00' })}\r\n`,
    [`${INBOX}/c.json`]: json({ ...note, metadata: { timestamp: '2026-01-01T00:00:00Z' } }),
    [`${INBOX}/half.json`]: '{"id":',
    [`${INBOX}/null.json`]: 'null',
    [`${INBOX}/huge.json`]: json({ ...note, body: 'x'.repeat(1 << 20) }),
    [`${INBOX}/inside.json`]: json({ ...note, acknowledged: true }),
    [`${INBOX}/beside.json`]: json(note),
    [`${INBOX}/beside.json.ack`]: '',
  });
  const { signals, problems } = readInbox(directory);
  expect(signals.map(({ id }) => id)).toEqual([expect.stringMatching(/^sig-/), 'legacy', 'main']);
  expect(problems.map(({ file }) => basename(file)).sort()).toEqual(['half.json', 'huge.json', 'null.json']);
  expect(problems.find(({ file }) => file.endsWith('half.json'))?.message).toMatch(/a value is missing.*line 1/);
});

test('acknowledging marks both ways, keeps the id and other keys, and can be repeated', async () => {
  const { root, directory, inbox } = await federation({
    [`${INBOX}/a.json`]: '{"type":"progress","subject":"x","n":12345678901234567890}',
  });
  const id = inbox()[0]?.id ?? '';
  const file = join(root, INBOX, 'a.json');
  expect((await acknowledge(directory, 'a.json')).already).toBe(false);
  const text = readFileSync(file, 'utf8');
  expect(text).toContain('12345678901234567890');
  expect(JSON.parse(text)).toMatchObject({ ...JSON.parse(readFileSync(`${file}.ack`, 'utf8')), acknowledged: true });
  expect((await acknowledge(directory, id)).already).toBe(true);
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test('an id that two different signals share acknowledges neither', async () => {
  const { directory, inbox } = await federation({
    [`${INBOX}/a.json`]: json({ ...note, id: '1', from: 'web' }),
    [`${INBOX}/b.json`]: json({ ...note, id: '1', from: 'api' }),
  });
  await expect(acknowledge(directory, '1')).rejects.toThrow('more than one');
  expect(inbox()).toHaveLength(2);
});

test('two relay processes deliver once, and not again after the recipient clears its inbox', async () => {
  const outbox = Array.from({ length: 10 }, (_, index) => [`${WEB}/signals/outbox/${index}.json`, json(note)]);
  const { root, directory, inbox } = await federation({
    ...Object.fromEntries(outbox),
    [`${WEB}/signals/outbox/all.json`]: json({ ...note, to: 'all' }),
    [`${WEB}/signals/outbox/lost.json`]: json({ ...note, to: 'nobody' }),
  });
  const runs = await Promise.all([1, 2].map(() => tower(['signal', 'relay'], { cwd: root })));
  expect(runs).toMatchObject([1, 2].map(() => ({ exitCode: 1, stderr: expect.stringContaining('lost.json') })));
  expect(['meta-squad', 'api', 'ui', 'db', 'web'].map((team) => inbox(team).length)).toEqual([10, 1, 1, 1, 0]);
  rmSync(join(root, WEB, 'signals/outbox/0.json.relayed'));
  expect((await relaySignals(directory)).delivered).toEqual([]);
  rmSync(join(root, INBOX), { recursive: true });
  expect((await relaySignals(directory)).delivered).toEqual([]);
});

test('status takes the newer file, in either shape', async () => {
  const { directory } = await federation({
    [`${WEB}/status.json`]: json({ state: 'initialized', updated_at: '2026-01-01T00:00:00Z' }),
    [`${WEB}/signals/status.json`]: json({ state: 'coding', timestamp: '2026-01-01T00:55:00Z' }),
    '.worktrees/api/.squad/status.json': json({ state: 'scanning', updated_at: '2026-01-01T00:49:00Z' }),
  });
  await sendSignal(directory, { ...note, to: 'api' }, new Date('2026-01-01T00:00:00Z'));
  const { teams } = await teamStatuses(directory, { now: new Date('2026-01-01T01:00:00Z') });
  expect(Object.fromEntries(teams.map((team) => [team.name, team]))).toMatchObject({
    web: { state: 'coding', stalled: false, unread: 0 },
    api: { stalled: true, unread: 1, inboxOverdue: true, oldestUnread: { subject: 'Done' } },
    old: { health: 'retired' },
    ui: { health: 'unknown' },
  });
});

test('a watch reports a half-written signal once it is whole', async () => {
  const { root, directory } = await federation({ [`${INBOX}/a.json`]: json(note), [`${INBOX}/b.json`]: '{' });
  const onProblem = ({ file }: { file: string }) => writeFileSync(file, json(note));
  const stopping = new AbortController();
  const files: string[] = [];
  const onSignal = ({ file }: { file: string }) => files.push(file) === 2 && stopping.abort();
  await watchInbox(directory, { intervalMs: 1, stop: stopping.signal, onSignal, onProblem });
  expect(files).toEqual(['a.json', 'b.json'].map((name) => join(root, INBOX, name)));
});

test('the command sends standard input, and lists the known teams for an unknown one', async () => {
  const { root, inbox } = await federation();
  const send = (to: string) =>
    tower(['signal', 'send', '--to', to, '--type', 'alert', '--subject', 'x'], { cwd: root, input: 'a\nb\n' });
  const [sent, unknown] = await Promise.all([send('api'), send('../nope')]);
  expect(sent.exitCode).toBe(0);
  expect(inbox('api')).toMatchObject([{ type: 'alert', body: 'a\nb' }]);
  expect(unknown).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('meta-squad, web, old, api, ui and db'),
  });
  expect(existsSync(join(root, 'nope'))).toBe(false);
});
