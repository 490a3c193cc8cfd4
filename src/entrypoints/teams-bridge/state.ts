import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { sha256 } from '../../util/digest.js';
import { hasCode, TowerError, UsageError } from '../../util/errors.js';
import { takeLock } from '../../util/lock.js';

const VERSION = 1;
/** How long the lock of a killed bridge lasts. */
const STALE_MS = 10_000;

const waiting = z.object({
  id: z.string(),
  threadId: z.string(),
  createdAt: z.string(),
  from: z.object({ id: z.string(), name: z.string() }),
  text: z.string(),
  attempts: z.number(),
});

const outgoing = z.object({
  reference: z.string(),
  /** `null` for a new post. */
  threadId: z.string().nullable(),
  text: z.string(),
  attempts: z.number(),
});

const shape = z.object({
  version: z.literal(VERSION),
  /** Messages from `from` on are read; `seen` holds the id and time of those that were. */
  reading: z.object({ from: z.iso.datetime(), seen: z.record(z.string(), z.string()) }).optional(),
  waiting: z.array(waiting).default([]),
  outgoing: z.array(outgoing).default([]),
  session: z.object({ id: z.string(), folder: z.string() }).optional(),
  /** The last summary of the board. */
  board: z.string().optional(),
  /** The fingerprints and times of the reports and alerts that need no post. */
  told: z.array(z.string()).optional(),
});

export type Waiting = z.infer<typeof waiting>;
export type Outgoing = z.infer<typeof outgoing>;
export type BridgeState = z.infer<typeof shape>;

export interface Store {
  state: BridgeState;
  /** Writes the whole state in one step, so a crash leaves either the old one or the new. */
  save(): Promise<void>;
  release(): Promise<void>;
}

async function readState(file: string): Promise<BridgeState> {
  try {
    const stored: unknown = JSON.parse(await readFile(file, 'utf8'));
    const { version } = z.object({ version: z.number() }).parse(stored);
    if (version > VERSION) throw new UsageError(`${file} was written by a newer Squad Tower; upgrade this one`);
    return shape.parse(stored);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return shape.parse({ version: VERSION });
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
    throw new UsageError(`${file} is damaged; delete it to start afresh, which drops the messages still unanswered`);
  }
}

/** Takes the channel for this process. `onLost` is called if another bridge takes it over, as after a laptop's sleep. */
export async function openStore(
  stateFolder: string,
  { teamId, channelId }: { teamId: string; channelId: string },
  onLost: () => void,
): Promise<Store> {
  const folder = join(stateFolder, 'bridge');
  // A channel's id holds a colon, which Windows refuses in a file's name.
  const key = sha256(`${teamId.toLowerCase()} ${channelId}`, 16);
  const file = join(folder, `teams-${key}.json`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  let lost = false;
  const release = await takeLock(file, {
    staleMs: STALE_MS,
    patienceMs: 0,
    busy: `another bridge serves this channel; stop it, or wait ${STALE_MS / 1000} seconds if it was killed`,
    onLost() {
      lost = true;
      onLost();
    },
  });
  const state = await readState(file).catch(async (error: unknown) => {
    await release();
    throw error;
  });
  async function save(): Promise<void> {
    if (lost) throw new TowerError('this bridge lost its hold on the channel; start it again unless another one runs');
    await writeFileAtomic(file, `${JSON.stringify(state, null, 2)}\n`, { mode: 0o600 });
  }
  return { state, save, release };
}
