import {
  lookUp,
  type SentSignal,
  type Signal,
  type TeamDirectory,
  type TeamStatus,
} from '../../../cross-squad/signals/index.js';
import { alignRows } from '../../../util/text/columns.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable, printableLines } from '../../../util/text/terminal.js';
import { count, shorten } from '../../../util/text/words.js';

const LONGEST_DETAIL = 200;

/** A `domainId` is often a UUID, which tells a reader nothing. */
export function nameOf({ teams }: TeamDirectory, id: string | null): string {
  return printable(lookUp(teams, id)?.name ?? id ?? 'unknown');
}

function minuteOf(timestamp: string): string {
  return `${timestamp.slice(0, 16).replace('T', ' ')} UTC`;
}

function standingOf(signal: Signal | SentSignal): string | false {
  if ('delivered' in signal) return signal.delivered ? 'delivered' : 'waiting for `signal relay`';
  return signal.acknowledged && 'acknowledged';
}

export function renderSignal(directory: TeamDirectory, signal: Signal | SentSignal, { colors }: Screen): string {
  const facts = [
    printable(signal.id),
    minuteOf(signal.timestamp),
    `from ${nameOf(directory, signal.from)}${signal.to === null ? '' : ` to ${nameOf(directory, signal.to)}`}`,
    signal.replyTo !== null && `answers ${printable(signal.replyTo)}`,
    standingOf(signal),
  ];
  const body = printableLines(signal.body).trimEnd();
  return [
    colors.bold(printable(`${signal.type}: ${signal.subject}`)),
    colors.dim(`  ${facts.filter(Boolean).join(', ')}`),
    ...(body ? [body.replace(/^(?=.)/gm, '    ')] : []),
  ].join('\n');
}

export function renderSignals(
  directory: TeamDirectory,
  signals: readonly (Signal | SentSignal)[],
  noun: string,
  screen: Screen,
): string {
  if (signals.length === 0) return `No ${noun}s.`;
  return [...signals.map((signal) => renderSignal(directory, signal, screen)), `${count(signals.length, noun)}.`].join(
    '\n\n',
  );
}

export function renderStatuses(teams: readonly TeamStatus[], { colors, columns }: Screen): string {
  const rows = teams.map((team) => {
    const { health, state, step, progress, summary, error, updatedAt } = team;
    const details = [state, step, progress !== null && `${progress}%`, summary, error].filter(Boolean).join(', ');
    const alarming = health === 'stalled' || health === 'failed' || health === 'missing';
    return [
      printable(team.name),
      alarming ? colors.red(health) : health,
      String(team.unread),
      updatedAt ? minuteOf(updatedAt) : '-',
      printable(shorten(details, LONGEST_DETAIL)) || (updatedAt ? '-' : 'no status.json'),
    ];
  });
  const waiting = teams.flatMap(({ name, oldestUnread: oldest, inboxOverdue }) => {
    if (!oldest) return [];
    const subject = shorten(oldest.subject, LONGEST_DETAIL);
    const line = printable(
      `${name}: oldest unread is "${subject}" (${oldest.id}), from ${minuteOf(oldest.timestamp)}.`,
    );
    return [inboxOverdue ? `${line} ${colors.yellow('Is its inbox being checked?')}` : line];
  });
  const table = alignRows([['Team', 'Health', 'Unread', 'Updated', 'State'], ...rows], columns, '');
  return [...table, ...(waiting.length > 0 ? ['', ...waiting] : [])].join('\n');
}
