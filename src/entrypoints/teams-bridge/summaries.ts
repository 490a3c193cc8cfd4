import { readFolder, signalFolder } from '../../cross-squad/signals/folder.js';
import { fingerprintOf } from '../../cross-squad/signals/format.js';
import { lookUp, type TeamDirectory } from '../../cross-squad/signals/teams.js';
import { EVERY_TEAM, type Signal } from '../../cross-squad/signals/types.js';
import type { Board } from '../../features/board/types.js';
import { changeName, countsOf, shownTeams, somePaths, teamName } from '../../features/board/words.js';
import { unique } from '../../util/collections.js';
import { count, listOf, sameName, shorten } from '../../util/text/words.js';

const MOST_COLLISIONS = 5;
/** With the lengths in `lineOf`, a post stays under 4,000 characters. */
const SIGNALS_IN_A_POST = 8;
/** Beyond those still on disk, since a checkout of another branch can hide a file for a while. */
const MOST_REMEMBERED = 5000;

interface News {
  fingerprint: string;
  /** Its time is only that of its file, which a checkout or an acknowledgement changes. */
  undated: boolean;
  sender: string;
  signal: Signal;
}

/** Holds no time or age, so equal text means that nothing changed. */
export function boardSummary(board: Board): string {
  const collisions = unique(
    board.teams.flatMap(({ colliding }) =>
      colliding.map(({ change, other, paths }) => {
        const sides = other ? [changeName(change), changeName(other)].sort() : [changeName(change), 'its base'];
        return `Collision: ${sides.join(' and ')}, in ${somePaths(paths)}`;
      }),
    ),
  );
  const hidden = collisions.length - MOST_COLLISIONS;
  const requests = board.requests.filter(({ state }) => state !== 'answered');
  const overdue = requests.filter(({ state }) => state === 'overdue').length;
  return [
    `Board of ${board.repository}`,
    ...shownTeams(board).map((team) => `${teamName(team)}: ${countsOf(team)}`),
    ...collisions.slice(0, MOST_COLLISIONS),
    ...(hidden > 0 ? [`and ${count(hidden, 'more collision')}`] : []),
    ...(board.landingOrder.length > 0 ? [`Landing order: ${listOf(board.landingOrder.map(changeName), 5)}`] : []),
    ...(requests.length > 0 ? [`${count(requests.length, 'open request')}, ${overdue} overdue`] : []),
  ].join('\n');
}

function keyOf({ fingerprint, signal }: Pick<News, 'fingerprint' | 'signal'>): string {
  return `${fingerprint} ${signal.timestamp}`;
}

/** Reports and alerts for the meta-squad, relayed or not. What teams tell each other stays out of the channel. */
function readNews({ teams, meta }: TeamDirectory): News[] {
  const boxes = [
    { owner: undefined, folder: signalFolder(meta.location, 'inbox') },
    ...teams
      .filter((team) => team === meta || team.location !== meta.location)
      .map((owner) => ({ owner, folder: signalFolder(owner.location, 'outbox') })),
  ];
  const news = new Map<string, News>();
  for (const { owner, folder } of boxes) {
    for (const { signal, written, modifiedMs } of readFolder(folder).stored) {
      const { type, to, from } = signal;
      if (!sameName(type, 'report') && !sameName(type, 'alert')) continue;
      if (to !== null && !sameName(to, EVERY_TEAM) && lookUp(teams, to) !== meta) continue;
      const sender = lookUp(teams, from)?.name ?? from ?? owner?.name ?? 'an unnamed team';
      const fingerprint = fingerprintOf(signal, sender);
      const key = keyOf({ fingerprint, signal });
      const undated = written === null && signal.timestamp === new Date(modifiedMs).toISOString();
      news.set(key, { fingerprint, undated: undated || news.get(key)?.undated === true, sender, signal });
    }
  }
  return [...news.values()].sort((a, b) => a.signal.timestamp.localeCompare(b.signal.timestamp));
}

function lineOf({ sender, signal: { type, subject, body } }: News): string {
  const brief = (text: string, most: number): string => shorten(text.replace(/\s+/g, ' ').trim(), most);
  const head = `${sameName(type, 'alert') ? 'Alert' : 'Report'} from ${brief(sender, 40)}: ${brief(subject, 100)}`;
  return body.trim() ? `${head}\n${brief(body, 300)}` : head;
}

/** The posts for what is not in `told`, and the new `told`. Without one, everything is history. */
export function newsSummaries(
  directory: TeamDirectory,
  told: readonly string[] | undefined,
): { posts: string[]; told: string[] } {
  const news = readNews(directory);
  const known = new Set(told);
  const atAnyTime = new Set(told?.map((key) => key.split(' ')[0]));
  const lines: string[] = [];
  for (const item of news) {
    // Version 0.1.0 stored the fingerprint without the time.
    const wasTold = item.undated
      ? atAnyTime.has(item.fingerprint)
      : known.has(keyOf(item)) || known.has(item.fingerprint);
    if (told && !wasTold) lines.push(lineOf(item));
    atAnyTime.add(item.fingerprint);
  }
  const posts: string[] = [];
  while (lines.length > 0) posts.push(lines.splice(0, SIGNALS_IN_A_POST).join('\n\n'));
  const present = news.map(keyOf);
  for (const item of news) for (const key of [keyOf(item), item.fingerprint]) known.delete(key);
  return { posts, told: [...[...known].slice(-MOST_REMEMBERED), ...present] };
}
