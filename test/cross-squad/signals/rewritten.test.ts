import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { acknowledge, readInbox, readTeamDirectory, relaySignals } from '../../../src/cross-squad/signals/index.js';
import { scratchFolder } from '../../support/scratch.js';

const first = { id: 'sig-1', type: 'report', subject: 'Done', to: 'ui', timestamp: '2024-01-01T00:00:00Z' };
const later = { timestamp: '2024-01-03T00:00:00Z' };
const between = new Date('2024-01-02T00:00:00Z');
const changes = [{ subject: 'Broken' }, { to: 'db' }, later];

async function withSignal(box: string) {
  const path = `.squad/signals/${box}/latest.json`;
  const root = scratchFolder({
    '.squad/workstreams.json': JSON.stringify({
      workstreams: ['ui', 'db'].map((name) => ({ name, labelFilter: name })),
    }),
    [path]: JSON.stringify(first),
  });
  const [file, directory] = [join(root, path), await readTeamDirectory(root)];
  const write = (fields: object) => writeFileSync(file, JSON.stringify(fields));
  return { file, directory, write, unread: () => readInbox(directory).signals.length };
}

test.each(changes)('a signal under an acknowledged name is unread when it differs in %o', async (change) => {
  const { file, directory, write, unread } = await withSignal('inbox');
  await acknowledge(directory, 'latest');
  const marked = JSON.parse(readFileSync(file, 'utf8'));
  write(first);
  expect(unread()).toBe(0);
  for (const old of [first, marked]) {
    write({ ...old, ...change });
    expect(unread()).toBe(1);
  }
  expect((await acknowledge(directory, 'latest')).already).toBe(false);
  write({ ...first, ...change });
  expect(unread()).toBe(0);
});

test.each(['', JSON.stringify({ acknowledged: true, acknowledged_at: between })])(
  'the acknowledgement %j counts for the signal before it, and not for one after it',
  async (text) => {
    const { file, write, unread } = await withSignal('inbox');
    writeFileSync(`${file}.ack`, text);
    utimesSync(`${file}.ack`, between, between);
    expect(unread()).toBe(0);
    for (const change of [later, { timestamp: undefined }]) {
      write({ ...first, ...change });
      expect(unread()).toBe(1);
    }
  },
);

test.each(changes.flatMap((change) => [true, false].map((isOld) => ({ change, isOld }))))(
  'a signal under a relayed name is delivered once: %j',
  async ({ change, isOld }) => {
    const { file, directory, write } = await withSignal('outbox');
    const relay = async () => (await relaySignals(directory)).delivered.length;
    expect(await relay()).toBe(1);
    if (isOld) {
      const receipt = JSON.parse(readFileSync(`${file}.relayed`, 'utf8'));
      writeFileSync(`${file}.relayed`, JSON.stringify({ ...receipt, identity: undefined }));
      utimesSync(`${file}.relayed`, between, between);
    }
    // The receipt alone must hold it back.
    for (const { file: copy } of readInbox(directory).signals) writeFileSync(copy, '{"type":"a","subject":"b"}');
    expect(await relay()).toBe(0);
    write({ ...first, ...change });
    expect([await relay(), await relay()]).toEqual([1, 0]);
  },
);
