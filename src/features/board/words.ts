import { workFirst } from '../../analysis/changes/pairs.js';
import { numbered } from '../../platform/forge/numbers.js';
import { count, listOf, shorten } from '../../util/text/words.js';
import { dayOf } from '../../util/time.js';
import { type Board, type BoardChange, type BoardItem, type BoardRequest, STATES, type TeamBoard } from './types.js';

/** Wording that the views share. It holds others' text, which each view escapes in its own way. */

export const NEEDS_GITHUB = 'From git alone. Issues, dependencies and requests need --repo OWNER/NAME and a token.';

export function itemName({ number, branch }: BoardItem): string {
  return number === null ? branch : numbered(number);
}

export function changeName({ pull, ref }: BoardChange): string {
  return pull ? numbered(pull.number) : ref;
}

export function teamName({ name }: TeamBoard): string {
  return name ?? 'No team';
}

export function sizeOf(team: TeamBoard): number {
  return STATES.reduce((sum, state) => sum + team[state].length, team.colliding.length);
}

export function countsOf(team: TeamBoard): string {
  const kinds = (['colliding', ...STATES] as const).filter((kind) => team[kind].length > 0);
  return kinds.map((kind) => `${team[kind].length} ${kind}`).join(', ') || 'no open work';
}

/** Every team, and the work without one if there is any. */
export function shownTeams({ teams }: Board): TeamBoard[] {
  return teams.filter((team) => team.name !== null || teams.length === 1 || sizeOf(team) > 0);
}

export function noteOf({ state, reason, priority, unblocks }: BoardItem): string {
  if (state !== 'ready') return reason;
  return [priority?.label, unblocks > 0 && `unblocks ${unblocks}`].filter(Boolean).join(', ');
}

export function somePaths(paths: readonly string[], most = 3): string {
  return listOf(workFirst(paths), most);
}

export function resumeOf({ state, resume }: BoardItem): string {
  if (state !== 'stalled' || !resume) return '';
  const { branch, sha, subject, committedAt, files } = resume;
  const touched = files.length > 0 ? somePaths(files) : count(0, 'file');
  return `resume ${branch} at ${sha.slice(0, 7)} "${shorten(subject, 50)}" (${dayOf(committedAt)}): ${touched}`;
}

/** The same before and after routing, which the run that writes the board's issue may be about to do. */
export function requestNote({ from, state, authorised, dueAt }: BoardRequest): string {
  const sender = from === null ? '' : `from ${shorten(from, 60)}, `;
  if (state === 'answered') return `${sender}answered`;
  if (!authorised) return `${sender}not accepted yet`;
  return `${sender}${state === 'overdue' ? 'overdue since' : 'due'} ${dayOf(dueAt)}`;
}

export function reasonOf({ waitsFor }: Board['waiting'][number]): string {
  return waitsFor.map(({ message }) => message).join(' ');
}
