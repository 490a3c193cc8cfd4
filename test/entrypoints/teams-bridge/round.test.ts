import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { addSignal, signalFolder } from '../../../src/cross-squad/signals/folder.js';
import { readInbox, readTeamDirectory, relaySignals } from '../../../src/cross-squad/signals/index.js';
import type { Channel, ChannelMessage } from '../../../src/entrypoints/teams-bridge/graph.js';
import { MaybePosted } from '../../../src/entrypoints/teams-bridge/graph-client.js';
import { runRound } from '../../../src/entrypoints/teams-bridge/round.js';
import { openStore } from '../../../src/entrypoints/teams-bridge/state.js';
import { newsSummaries } from '../../../src/entrypoints/teams-bridge/summaries.js';
import { scratchFolder } from '../../support/scratch.js';

const MAINTAINER = { id: 'maintainer-id', name: 'maintainer' };

/** Every round is a restart: it knows only what the one before saved. */
async function setUp() {
  const root = scratchFolder({ '.squad/team.md': '', '.worktrees/ui/a': '', '.worktrees/api/a': '' });
  const stateFolder = scratchFolder();
  const messages: ChannelMessage[] = [];
  const posted: { threadId?: string; text: string }[] = [];
  function say(text: string, threadId?: string, offsetMs = 0) {
    const id = String(messages.length + 1);
    const createdAt = new Date(Date.now() + offsetMs).toISOString();
    messages.push({ id, threadId: threadId ?? id, createdAt, from: MAINTAINER, text });
    return id;
  }
  async function post(text: string, threadId?: string) {
    posted.push({ threadId, text });
    return say(text, threadId);
  }
  const channel: Channel = {
    since: async (time) => messages.filter(({ createdAt }) => new Date(createdAt) >= time),
    post: (text) => post(text),
    reply: (threadId, text) => post(text, threadId),
  };
  const ask = vi.fn(async (question: string) => `@tower answers ${question}`);
  const directory = () => readTeamDirectory(root);
  async function round(crashAtSave = Infinity) {
    const store = await openStore(stateFolder, { teamId: 't', channelId: 'c' }, () => {});
    let saves = 0;
    const save = () => (++saves >= crashAtSave ? Promise.reject(new Error('crash')) : store.save());
    return runRound({
      store: { ...store, save },
      listening: { name: 'tower', senders: [MAINTAINER.id], channel, ask },
      post: (text) => post(text),
      directory,
      board: async () => undefined,
      note: () => {},
      stop: new AbortController().signal,
    }).finally(() => store.release());
  }
  await round();
  return { root, say, posted, channel, ask, directory, round };
}

test.each([1, 2, 3, 4, 5, 6, 7, 8, 9])('a crash at save %i loses and repeats nothing', async (save) => {
  const { say, posted, directory, round } = await setUp();
  const threads = [say('@tower tell all Freeze'), say('@tower why?')];
  await expect(round(save)).rejects.toThrow('crash');
  await round();
  await round();
  expect(posted.map(({ threadId }) => threadId)).toEqual(threads);
  for (const team of ['ui', 'api']) {
    expect(readInbox(await directory(), { team }).signals).toMatchObject([{ type: 'directive', subject: 'Freeze' }]);
  }
});

test('a failing message holds no other up, and is answered with the failure after three attempts', async () => {
  const { say, posted, ask, round } = await setUp();
  ask.mockImplementation(async (question) => (question === 'bad' ? Promise.reject(new Error('no quota')) : 'fine'));
  const [bad, good] = [say('@tower bad'), say('@tower good')];
  expect(await round()).toMatchObject({ replies: 1, waiting: 1 });
  for (let more = 0; more < 3; more++) await round();
  expect(posted).toEqual([
    { threadId: good, text: expect.stringContaining('fine') },
    { threadId: bad, text: expect.stringContaining('3 attempts: no quota') },
  ]);
  expect(ask).toHaveBeenCalledTimes(4);
});

test('an answer whose thread is gone becomes a post, without asking again', async () => {
  const { say, posted, channel, ask, round } = await setUp();
  channel.reply = () => Promise.reject(new Error('404'));
  say('@tower why?');
  for (let rounds = 0; rounds < 5; rounds++) await round();
  expect(posted).toEqual([{ threadId: undefined, text: expect.stringContaining('answers why?') }]);
  expect(ask).toHaveBeenCalledOnce();
});

test('a message that is listed after a newer one is still answered', async () => {
  const { say, posted, round } = await setUp();
  say('chatter', undefined, 60_000);
  await round();
  const late = say('@tower late', undefined, 1000);
  await round();
  expect(posted).toMatchObject([{ threadId: late }]);
});

test('a report is posted once, before and after its relay, and one between teams is not', async () => {
  const { root, posted, directory, round } = await setUp();
  const outbox = signalFolder(join(root, '.worktrees/ui'), 'outbox');
  await addSignal(outbox, 'a', JSON.stringify({ type: 'report', subject: 'Done' }));
  await addSignal(outbox, 'b', JSON.stringify({ type: 'alert', subject: 'Private', to: 'api' }));
  await round();
  expect((await relaySignals(await directory())).delivered).toHaveLength(2);
  await round();
  expect(posted).toMatchObject([{ text: expect.stringMatching(/\] Report from ui: Done$/) }]);
});

test('reports that differ only in time are each posted once, also after an upgrade', async () => {
  const { root, directory } = await setUp();
  const outbox = signalFolder(join(root, '.worktrees/ui'), 'outbox');
  const report = (day: number) =>
    addSignal(
      outbox,
      'a',
      JSON.stringify({ id: 'sig-1', type: 'report', subject: 'Done', timestamp: `2026-01-0${day}` }),
    );
  const look = async (told: string[]) => newsSummaries(await directory(), told);
  await report(1);
  const upgraded = await look((await look([])).told.map((key) => key.slice(0, 16)));
  expect(upgraded.posts).toEqual([]);
  await report(2);
  await report(3);
  const { posts, told } = await look(upgraded.told);
  expect(posts).toEqual(['Report from ui: Done\n\nReport from ui: Done']);
  await relaySignals(await directory());
  expect((await look(told)).posts).toEqual([]);
});

test('a report without a time is not posted again when its file is touched', async () => {
  const { root, posted, directory, round } = await setUp();
  const outbox = signalFolder(join(root, '.worktrees/ui'), 'outbox');
  const file = await addSignal(outbox, 'a', JSON.stringify({ id: 'sig-1', type: 'report', subject: 'Done' }));
  for (const seconds of [1, 2, 3]) {
    await round();
    utimesSync(file, seconds, seconds);
    await relaySignals(await directory());
  }
  expect(posted).toHaveLength(1);
});

test('a post that is never confirmed is given up, where the channel cannot be read', async () => {
  const root = scratchFolder({ '.squad/team.md': '' });
  const store = await openStore(scratchFolder(), { teamId: 't', channelId: 'c' }, () => {});
  const post = vi.fn(() => Promise.reject(new MaybePosted('no confirmation')));
  const directory = () => readTeamDirectory(root);
  const bridge = { store, post, directory, board: async () => 'Board', note() {}, stop: new AbortController().signal };
  const failures = [];
  for (let round = 0; round < 5; round++) failures.push(...(await runRound(bridge)).failures);
  await store.release();
  expect(post).toHaveBeenCalledTimes(3);
  expect(failures.at(-1)).toContain('gave up a post after 3 attempts');
});
