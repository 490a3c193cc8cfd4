import { asCode, asWords, type Phrase, say, sayList } from '../../util/text/phrase.js';
import { shorten } from '../../util/text/words.js';
import { workFirst } from '../changes/pairs.js';
import type { Change } from '../changes/types.js';
import type { Finding, Topic } from './finding.js';

const LONGEST_PATH = 160;

export const CONFLICTS: Topic = {
  name: 'conflicts',
  cleared: '**The conflict is gone:** this merges cleanly with its base and with every other open pull request.',
};

/** "#12", or the branch. */
export function nameOf({ pull, ref }: Change): Phrase {
  return [pull ? { kind: 'words', value: `#${pull.number}`, ref } : { kind: 'code', value: ref, ref }];
}

/** "#12 (ui-team, draft)". */
export function nameWithTeam(change: Change): Phrase {
  const { teams, pull } = change;
  const facts = [teams.length > 0 && sayList(teams, asCode), pull?.draft && asWords('draft')].filter((it) => !!it);
  return say`${nameOf(change)}${facts.length > 0 && say` (${facts[0]}${facts[1] && say`, ${facts[1]}`})`}`;
}

export function ownedBy(owners: readonly string[]): Phrase {
  return owners.length > 0 ? say`owned by ${sayList(owners, asCode)}` : say`part of the rules for all teams`;
}

export function pathWithNote({ noteOn, lineIn }: Finding, path: string): Phrase {
  const note = noteOn?.(path) ?? [];
  const line = lineIn?.(path);
  return say`${asCode(shorten(path, LONGEST_PATH) + (line ? `:${line}` : ''))}${note.length > 0 && say` (${note})`}`;
}

/** The whole sentence, with the first few paths. */
export function sentenceOf(finding: Finding, mostPaths = 3): Phrase {
  const paths = sayList(workFirst(finding.paths), (path) => pathWithNote(finding, path), mostPaths);
  return say`${finding.message}${paths.length > 0 && say`: ${paths}`}.`;
}
