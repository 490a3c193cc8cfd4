import type { Settings } from '../../platform/config/settings.js';
import type { Git } from '../../platform/git/git.js';
import { listFiles } from '../../platform/git/objects.js';
import { strayTeamFiles } from '../../platform/squad/subfolders.js';
import type { Team } from '../../platform/squad/team.js';
import { groupBy } from '../../util/collections.js';
import { TowerError } from '../../util/errors.js';
import { limits } from '../../util/limits.js';
import type { Problem } from '../../util/problem.js';
import { count } from '../../util/text/words.js';
import { forecast } from '../forecast/forecast.js';
import type { ChangeForecast, Forecast, Head } from '../forecast/types.js';
import type { TeamSource } from '../lanes/change-team.js';
import { Lanes } from '../lanes/lanes.js';
import { scopeProblems } from '../lanes/scope.js';
import { type Foresight, foresee, type Outlook } from '../resolve/foresee.js';
import { landedEarlierAmong } from './landed-earlier.js';
import { without } from './pairs.js';
import type { TeamPull } from './pulls.js';
import type { Change, Scan, ScannedPair } from './types.js';

export interface Candidate extends Head {
  base: string;
  pull: Change['pull'];
  open?: TeamPull;
  teams: Team[];
  teamSource: TeamSource | null;
}

type CrossTeam = Pick<ScannedPair, 'crossTeam'>;
type BaseForecast = Forecast & Foresight;

export interface ScanInput {
  git: Git;
  repository: string;
  base: string;
  /** The commit of each branch that is a base. */
  tips: ReadonlyMap<string, string>;
  settings: Settings;
  candidates: readonly Candidate[];
  /** Where merges are remembered from one run to the next. */
  cacheFolder?: string;
  /** Whether to warn of scopes that fit no file, which takes a listing of every file. Default: true. */
  checkScopes?: boolean;
  /** As for the forecast. Which conflicts need nobody, and what landed earlier, is then left open: no verdict needs it. */
  focus?: ReadonlySet<string>;
  onProgress?: (step: string) => void;
}

/** Judges every change's lane and forecasts the changes of each base. */
export async function scanChanges(input: ScanInput): Promise<Scan> {
  const { git, repository, base, tips, settings, candidates, checkScopes = true } = input;
  if (candidates.length > limits.openChanges) {
    throw new TowerError(
      `${repository} has ${count(candidates.length, 'open change')}, and the limit is ${limits.openChanges.toLocaleString('en-US')}: close some, or scan a part with --branches`,
    );
  }
  const baseSha = tipOf(tips, base);
  const lanes = new Lanes(settings);
  const [forecasts, problems] = await Promise.all([
    forecastEachBase(input, lanes),
    checkScopes ? problemsAt(git, baseSha, settings) : settings.problems,
  ]);
  const forecastOf = new Map([...forecasts.values()].flatMap(({ changes }) => changes).map((one) => [one.ref, one]));
  const earlier = new Map<string, Set<string>>();
  for (const [name, { changes: ofBase }] of input.focus ? [] : forecasts) {
    const cache = { cacheFolder: input.cacheFolder, cacheName: `${repository}\n${name}` };
    earlier.set(name, await landedEarlierAmong(git, tipOf(tips, name), ofBase, cache));
  }
  const changes = candidates.flatMap((candidate) => {
    const change = forecastOf.get(candidate.ref);
    if (change) {
      const judged = judge(change, candidate, lanes, forecasts.get(candidate.base)?.outlookOf(change));
      return [{ ...judged, landedEarlier: !!earlier.get(candidate.base)?.has(change.sha) }];
    }
    const { ref, sha, open } = candidate;
    const nothing = { ref, sha, files: [], baseConflicts: [], mergesCleanly: false, landed: false };
    return open && (input.focus?.has(ref) ?? true) ? [{ ...judge(nothing, candidate, lanes), unrelated: true }] : [];
  });
  const teamsOf = new Map(changes.map(({ ref, teams }) => [ref, teams]));
  function joined<Pair extends { a: string; b: string }>(of: (one: BaseForecast) => Pair[]): (Pair & CrossTeam)[] {
    // In place: there can be too many pairs to copy.
    return [...forecasts.values()]
      .flatMap(of)
      .map((pair) => Object.assign(pair, { crossTeam: areDifferentTeams(teamsOf.get(pair.a), teamsOf.get(pair.b)) }))
      .sort((x, y) => compare(x.a, y.a) || compare(x.b, y.b));
  }
  return {
    repository,
    base,
    baseSha,
    teams: settings.teams,
    changes: changes.sort((x, y) => compare(x.ref, y.ref)),
    pairs: joined((one) =>
      one.pairs.map((pair) =>
        Object.assign(pair, { resolves: pair.conflicts.length > 0 ? one.resolvesOf(pair) : pair.conflicts }),
      ),
    ),
    pathlessConflicts: joined((one) => one.pathlessConflicts),
    landingOrders: new Map(Array.from(forecasts, ([name, { landingOrder }]) => [name, landingOrder])),
    problems,
  };
}

async function forecastEachBase(input: ScanInput, lanes: Lanes): Promise<Map<string, BaseForecast>> {
  const { git, repository, tips, settings, candidates, cacheFolder, focus, onProgress } = input;
  const forecasts = new Map<string, BaseForecast>();
  for (const [base, heads] of groupBy(candidates, (candidate) => candidate.base)) {
    if (focus && !heads.some(({ ref }) => focus.has(ref))) continue;
    const cacheName = `${repository}\n${base}`;
    const baseSha = tipOf(tips, base);
    const found = await forecast(git, baseSha, heads, { cacheFolder, cacheName, focus, onProgress });
    const ground = {
      git,
      name: cacheName,
      base: baseSha,
      config: settings.config,
      others: [...tips.values(), ...(focus ? heads.map(({ sha }) => sha) : [])],
      cacheFolder,
    };
    // What is out of lane may belong to a parent that was squashed.
    const strays = ({ ref, files }: ChangeForecast): boolean =>
      !!focus?.has(ref) &&
      lanes.judge(heads.find((head) => head.ref === ref)?.teams ?? [], files).violations.length > 0;
    const asked = focus ? { ...found, changes: found.changes.filter(strays), pairs: [] } : found;
    const foresight = await foresee(ground, asked);
    const narrowed: Foresight = {
      outlookOf: (change) => (asked.changes.includes(change) ? foresight.outlookOf(change) : {}),
      resolvesOf: (pair) => pair.unionResolves,
    };
    forecasts.set(base, { ...found, ...(focus ? narrowed : foresight) });
  }
  return forecasts;
}

async function problemsAt(git: Git, commit: string, settings: Settings): Promise<Problem[]> {
  if (!settings.teamFile) return [...settings.problems, ...strayTeamFiles(await listFiles(git, commit))];
  if (settings.teams.length === 0) return settings.problems;
  return [...settings.problems, ...scopeProblems(settings, await listFiles(git, commit))];
}

function judge(
  change: ChangeForecast,
  { base, pull, open, teams, teamSource }: Candidate,
  lanes: Lanes,
  outlook?: Outlook,
): Change {
  const ownFiles = without(change.files, outlook?.squashedParent?.inherited ?? []);
  const { violations, unowned } = lanes.judge(teams, ownFiles);
  return {
    ...change,
    landedEarlier: false,
    base,
    pull,
    open,
    outlook,
    team: teams[0]?.name ?? null,
    teams: teams.map((team) => team.name),
    teamSource,
    guessedTeam: teams.length === 0 ? (lanes.guess(ownFiles)?.name ?? null) : null,
    outOfLane: violations.map((violation) => violation.path),
    violations,
    unowned,
  };
}

function tipOf(tips: ReadonlyMap<string, string>, branch: string): string {
  const sha = tips.get(branch);
  if (sha === undefined) throw new TowerError(`the base branch ${branch} was not found: try again`);
  return sha;
}

function areDifferentTeams(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.length > 0 && b.length > 0 && !a.some((team) => b.includes(team));
}

function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
