import { type Problem, warning } from '../../util/problem.js';
import { TEAM_FILE } from './team.js';

/** A squad in one of these is a sample, and not the repository's own. */
const SAMPLES =
  /(?:^|\/)(?:node_modules|vendor|(?:__)?(?:tests?|fixtures?|samples?|examples?|templates?)(?:__)?|test-?(?:data|fixtures))\//i;

/** The subfolders in which `squad init` was run, as in a monorepo. */
export function squadsBelow(paths: readonly string[]): string[] {
  return paths.flatMap((path) => (SAMPLES.test(path) ? [] : (/^(.+)\/\.squad\/team\.md$/.exec(path)?.[1] ?? [])));
}

export function strayTeamFile(file: string): Problem {
  const advice = `list its teams in ${TEAM_FILE} at the root, with each folderScope written from there`;
  return warning(file, `lanes are read only at the repository's root, so these are not enforced; ${advice}`);
}

export function strayTeamFiles(paths: readonly string[]): Problem[] {
  return paths
    .filter((path) => /\/\.squad\/(?:work)?streams\.json$/.test(path) && !SAMPLES.test(path))
    .map(strayTeamFile);
}
