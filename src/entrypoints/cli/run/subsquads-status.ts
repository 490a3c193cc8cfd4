import type { TeamsStatus, Work } from '../../../engine/queries/team-status.js';
import { askTeamsStatus } from '../../../engine/queries/team-status.js';
import { numbered } from '../../../platform/forge/numbers.js';
import { alignRows } from '../../../util/text/columns.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable } from '../../../util/text/terminal.js';
import { count } from '../../../util/text/words.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { startProgress } from '../shared/progress.js';
import { NO_TEAMS, sections } from '../shared/team-output.js';

const MOST_SHOWN = 15;

export async function runStatus(context: CliContext, { repo }: { repo?: string }): Promise<void> {
  const progress = startProgress(context.note, 'Reading the repository');
  const status = await askTeamsStatus(homeOf(context), { repo, onNote: context.note }).finally(() => progress.stop());
  context.print(status, (result, screen) => render(result, screen, repo !== undefined));
}

function render({ teams, withoutTeam }: TeamsStatus, screen: Screen, onGitHub: boolean): string {
  if (teams.length === 0) return NO_TEAMS;
  const { bold, dim } = screen.colors;
  const advice = onGitHub
    ? 'Give each of these pull requests a team label.'
    : "Add --repo OWNER/NAME to find teams from the labels of pull requests and of branches' issues.";
  return sections(
    [bold('SubSquad Status')],
    ...teams.map(({ name, label, changes }) => [
      `${bold(printable(name))} (${printable(label)})`,
      ...(changes.length > 0 ? workLines(changes, screen) : [dim('  No open work')]),
    ]),
    withoutTeam.length > 0 ? [bold('Without a team'), ...workLines(withoutTeam, screen), dim(advice)] : [],
  );
}

function workLines(work: readonly Work[], { columns }: Screen): string[] {
  const rows = work.slice(0, MOST_SHOWN).map(({ ref, pull, guessedTeam }) => {
    const notes = [pull?.title, pull?.draft && '(draft)', guessedTeam && `(mostly in the lane of ${guessedTeam})`];
    return [pull ? numbered(pull.number) : '', ref, notes.filter(Boolean).join(' ')].map(printable);
  });
  const left = work.length - rows.length;
  return [...alignRows(rows, columns), ...(left > 0 ? [`  and ${count(left, 'more change')}; --json lists all`] : [])];
}
