import { existsSync } from 'node:fs';
import { mkdir, realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { unique } from '../../util/collections.js';
import { messageOf } from '../../util/errors.js';
import { assertSize } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import { withLock } from '../../util/lock.js';
import type { Problem } from '../../util/problem.js';
import { sameName } from '../../util/text/words.js';
import { addSignal, readFolder, signalFolder } from './folder.js';
import { fingerprintOf, renderFields, type StoredSignal, stemOf } from './format.js';
import { belongsTo } from './read.js';
import { readReceipt, writeReceipt } from './receipt.js';
import { assertCanReceive, everyTeamBut, findTeam, lookUp, type SignalTeam, type TeamDirectory } from './teams.js';
import { EVERY_TEAM, PROTOCOL, type Signal } from './types.js';

const LOCKING = { staleMs: 20_000, patienceMs: 120_000, busy: 'another relay is still at work; try again later' };

export interface RelayReport {
  delivered: { id: string; from: string; to: string; subject: string; file: string }[];
  /** Signals that stay in their outbox, for the next relay to try again. */
  failures: { file: string; reason: string }[];
  problems: Problem[];
}

/** Delivers what teams left in their outboxes. Relays of one federation take turns. */
export async function relaySignals(directory: TeamDirectory): Promise<RelayReport> {
  const relay = new Relay(directory);
  const locations = unique(directory.teams.map(({ location }) => location));
  const senders = locations.filter((location) => existsSync(signalFolder(location, 'outbox')));
  if (senders.length === 0) return relay.report;
  const folder = dirname(signalFolder(directory.meta.location, 'outbox'));
  await mkdir(folder, { recursive: true });
  async function emptyAll(): Promise<void> {
    for (const location of senders) await relay.emptyOutbox(location);
  }
  await withLock(await realpath(folder), emptyAll, LOCKING);
  return relay.report;
}

class Relay {
  readonly report: RelayReport = { delivered: [], failures: [], problems: [] };
  private readonly received = new Map<SignalTeam, Set<string>>();

  constructor(private readonly directory: TeamDirectory) {}

  async emptyOutbox(location: string): Promise<void> {
    const { teams, meta } = this.directory;
    const { stored, problems } = readFolder(signalFolder(location, 'outbox'));
    this.report.problems.push(...problems);
    const owners = teams.filter((team) => team.location === location);
    // An acknowledged one was read where it lies, as Federation's monitor does.
    for (const found of stored.filter(({ signal }) => !signal.acknowledged)) {
      const sender = lookUp(owners, found.signal.from) ?? owners[0] ?? meta;
      await this.relay(found, sender).catch((error: unknown) => this.failed(found.signal, error));
    }
  }

  private failed({ file }: Signal, error: unknown): void {
    this.report.failures.push({ file, reason: messageOf(error) });
  }

  private async relay(found: StoredSignal, sender: SignalTeam): Promise<void> {
    const receipt = await readReceipt(this.directory, found);
    if (receipt.complete) return;
    const waiting = this.recipientsOf(found.signal, sender).filter(({ id }) => !receipt.teams.includes(id));
    const reached: string[] = [];
    for (const team of waiting) {
      try {
        await this.deliver(found, sender, team);
        reached.push(team.id);
      } catch (error) {
        this.failed(found.signal, error);
      }
    }
    const complete = reached.length === waiting.length;
    if (complete || reached.length > 0) await writeReceipt(found, { teams: [...receipt.teams, ...reached], complete });
  }

  private recipientsOf({ to }: Signal, sender: SignalTeam): SignalTeam[] {
    // Two of Federation's three shapes name no recipient: they report to the meta-squad.
    if (to === null) return sender === this.directory.meta ? [] : [this.directory.meta];
    return sameName(to.trim(), EVERY_TEAM) ? everyTeamBut(this.directory, sender) : [findTeam(this.directory, to)];
  }

  private async deliver({ signal, fields }: StoredSignal, sender: SignalTeam, team: SignalTeam): Promise<void> {
    assertCanReceive(team);
    const { id, timestamp, subject, body } = signal;
    const from = signal.from ?? sender.id;
    const received = this.receivedBy(team);
    const fingerprint = fingerprintOf(signal, from);
    if (received.has(`${fingerprint} ${timestamp}`)) return;
    const protocol = fields['protocol'] ?? PROTOCOL;
    // Any such marks were left by an earlier signal in the same file.
    const unread = { acknowledged: undefined, acknowledged_at: undefined, acknowledged_signal: undefined };
    const text = renderFields({
      ...fields,
      ...(fields['acknowledged'] === true && unread),
      id,
      timestamp,
      ts: timestamp,
      from,
      to: team.id,
      body,
      protocol,
    });
    assertSize('the signal', Buffer.byteLength(text), limits.dataFileBytes);
    const file = await addSignal(signalFolder(team.location, 'inbox'), stemOf(signal), text);
    received.add(`${fingerprint} ${timestamp}`);
    this.report.delivered.push({ id, from: sender.name, to: team.name, subject, file });
  }

  /** What a team has already, from a writer that filled both boxes or a relay that died before its receipt. */
  private receivedBy(team: SignalTeam): Set<string> {
    const received =
      this.received.get(team) ??
      new Set(
        (['inbox', 'archive'] as const)
          .flatMap((box) => readFolder(signalFolder(team.location, box)).stored)
          .filter(({ signal }) => belongsTo(this.directory, team, signal.to))
          .map(({ signal }) => `${fingerprintOf(signal, signal.from)} ${signal.timestamp}`),
      );
    this.received.set(team, received);
    return received;
  }
}
