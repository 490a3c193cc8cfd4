import { describeClaim } from '../../analysis/claims/wording.js';
import { numbered } from '../../platform/forge/numbers.js';
import { printable } from '../../util/text/terminal.js';
import { count, describeLines, listOf } from '../../util/text/words.js';
import type { PathAnswer, TouchedFile, TouchingChange, WhoResult } from './types.js';

const MOST_CHANGES = 20;
const MOST_FILES = 5;

/** Plain lines, since most of its readers are agents. */
export function renderWho(result: WhoResult): string {
  return result.paths.map((answer) => renderPath(answer, result).map(printable).join('\n')).join('\n\n');
}

function renderPath(answer: PathAnswer, { activeTeam, holder }: WhoResult): string[] {
  const { path, kind, claims, changes, outOfLane } = answer;
  const others = changes.filter(({ own }) => !own);
  const shown = [...changes.filter(({ own }) => own), ...others].slice(0, MOST_CHANGES);
  const left = changes.length - shown.length;
  const subject = kind === 'folder' ? 'Holds files that are out of lane' : 'Out of lane';
  return [
    `${path}${kind === 'new' ? ' (new)' : ''}: ${describeLane(answer)}`,
    ...(outOfLane ? [`  ${subject} for ${activeTeam}: ask ${whomToAsk(answer, activeTeam)} to make the change.`] : []),
    ...claims.map((claim) =>
      claim.holder === holder
        ? `  Your claim: ${describeClaim(claim)}.`
        : `  Claimed: ${describeClaim(claim)}. Leave it to them.`,
    ),
    ...shown.flatMap((change) => renderChange(change, path)),
    ...(left > 0 ? [`  …and ${count(left, 'more change')}; --json lists them all.`] : []),
    others.length > 0
      ? '  Keep clear of what others are changing, or wait until it lands.'
      : `  No ${changes.length > 0 ? 'other ' : ''}open change touches it.`,
  ];
}

function whomToAsk({ owners }: PathAnswer, activeTeam: string | null): string {
  const others = owners.filter((owner) => owner !== activeTeam);
  return listOf(others, 5, 'or') || 'a maintainer';
}

function describeLane({ owners, shared, unowned }: PathAnswer): string {
  if (shared) return 'shared by all teams';
  if (owners.length === 0) return 'in no lane';
  return `in the ${owners.length > 1 ? 'lanes' : 'lane'} of ${listOf(owners, 10)}${unowned ? ', and partly in none' : ''}`;
}

function renderChange({ ref, pull, teams, own, uncommitted, files }: TouchingChange, path: string): string[] {
  const traits = [
    teams.join(' + ') || 'no team',
    pull?.draft && 'draft',
    own && 'your branch',
    uncommitted && 'not committed',
  ].filter(Boolean);
  const name = `  ${pull ? `${numbered(pull.number)} ` : ''}${ref} (${traits.join(', ')})`;
  const [first] = files;
  if (files.length === 1 && first?.path === path) return [`${name}: ${describeEdit(first)}`];
  return [
    name,
    ...files.slice(0, MOST_FILES).map((file) => `    ${file.path}: ${describeEdit(file)}`),
    ...(files.length > MOST_FILES ? [`    …and ${count(files.length - MOST_FILES, 'more file')}`] : []),
  ];
}

function describeEdit({ action, lines }: TouchedFile): string {
  return describeLines(lines) || action;
}
