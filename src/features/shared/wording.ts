import { numbered } from '../../platform/forge/numbers.js';
import { code } from '../../util/text/markdown.js';
import { listOf } from '../../util/text/words.js';
import type { OpenPull } from './snapshot.js';

function teamNames(names: readonly string[]): string {
  return listOf(names.map(code));
}

/** "#12 (`ui-team`)". */
export function pullWithTeam({ number, teams, draft }: OpenPull): string {
  const team = teams.length > 0 ? teamNames(teams.map(({ name }) => name)) : 'no team';
  return `${numbered(number)} (${team}${draft ? ', draft' : ''})`;
}
