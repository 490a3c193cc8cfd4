import { readCrewIn, routeToMember } from '../../analysis/routing/member.js';
import { FileIndex } from '../../features/backlog/evidence.js';
import { ClueFinder, describeClue, soleTeam, strayKeywords } from '../../features/backlog/team-clues.js';
import { loadSettings } from '../../platform/config/settings.js';
import { findRoot, listWorkingFiles } from '../../platform/config/working-tree.js';
import { layoutOfFolder, squadAround } from '../../platform/squad/places.js';
import { parseRequest } from '../../platform/squad/request-format.js';
import type { Home } from '../../util/environment.js';
import { folderFiles } from '../../util/files.js';
import { describeProblem, refuseErrors } from '../../util/problem.js';
import { count } from '../../util/text/words.js';

const MOST_CLUES = 10;

export interface RouteAnswer {
  team: string | null;
  member: string | null;
  reasons: string[];
}

interface RouteQuestion {
  text: string;
  /** Overrides a `Routing:` line in the text. */
  hint?: string;
  onNote: (message: string) => void;
}

/** `undefined` when there is neither a text nor a hint to go by. */
export async function askRoute(
  { cwd, env }: Pick<Home, 'cwd' | 'env'>,
  question: RouteQuestion,
): Promise<RouteAnswer | undefined> {
  const request = parseRequest({ title: '', body: question.text });
  const hint = question.hint?.trim() || request.routingHint;
  if (!request.text.trim() && !hint) return undefined;
  const root = findRoot(cwd);
  const { team, reasons: evidence } = await routeToTeam(root, question.text, question.onNote);
  const crew = await readCrewIn(await layoutOfFolder(squadAround(cwd, root), env));
  const { member, reasons } = routeToMember(crew, { text: request.text, hint });
  if (crew.problems.length > 0) {
    question.onNote(
      `The roster and routes have ${count(crew.problems.length, 'warning')}; run \`squad-tower validate\`.`,
    );
  }
  return { team, member: member?.name ?? null, reasons: [...evidence, ...reasons] };
}

async function routeToTeam(
  root: string,
  text: string,
  onNote: (message: string) => void,
): Promise<Omit<RouteAnswer, 'member'>> {
  const settings = await loadSettings(folderFiles(root));
  refuseErrors(settings.problems);
  for (const problem of strayKeywords(settings)) onNote(describeProblem(problem));
  if (settings.teams.length === 0) return { team: null, reasons: [] };
  const clues = new ClueFinder(settings, new FileIndex(await listWorkingFiles(root))).inText(text);
  if (clues.length === 0) return { team: null, reasons: ["The text names no path in a team's lane, and no keyword."] };
  const team = soleTeam(clues)?.name ?? null;
  const reasons = clues.slice(0, MOST_CLUES).map((clue) => `${describeClue(clue, (it) => `"${it}"`)}.`);
  if (clues.length > MOST_CLUES) reasons.push(`${count(clues.length - MOST_CLUES, 'more clue')} not shown.`);
  return { team, reasons: team === null ? [...reasons, 'The evidence points to more than one team.'] : reasons };
}
