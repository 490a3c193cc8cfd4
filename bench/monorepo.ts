import { execFileSync } from 'node:child_process';

const TEAMS = 10;
const FILES_PER_TEAM = 2000;
const HOT_FILES = ['package.json', ...Array.from({ length: 19 }, (_, index) => `packages/shared/hot${index}.ts`)];
const MAIN_COMMITS = 40;
/** Branches are cut from this many of the base's last commits. */
const RECENT_COMMITS = 12;

type Files = Map<string, string[]>;

/** A bare repository of 20,000 files and ten teams. Each branch edits its team's favourites and a few hot files. */
export function buildMonorepo(folder: string, branches: number, seed = 1): void {
  let state = seed;
  function random(): number {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  }
  function below(limit: number): number {
    return Math.floor(random() * limit);
  }
  function edit(source: Files, team: number, author: string): Files {
    const own = Array.from({ length: 3 + below(10) }, () =>
      teamFile(team, Math.min(Math.floor((1 - random()) ** (-1 / 0.35)), FILES_PER_TEAM) - 1),
    );
    const hot = HOT_FILES.filter((_, rank) => random() < 0.2 / (rank + 1));
    return new Map(
      [...new Set([...own, ...hot])].map((path) => {
        const lines = source.get(path) ?? original(path);
        const added = Array.from({ length: 1 + below(4) }, (_, index) => `${author} edit ${index}`);
        return [path, lines.toSpliced(below(lines.length), below(3), ...added)];
      }),
    );
  }

  const stream = [commit('main', 1, 0, firstFiles())];
  const edited: Files[] = [new Map()];
  for (let step = 1; step <= MAIN_COMMITS; step++) {
    const before = edited.at(-1) ?? new Map();
    const files = edit(before, below(TEAMS), `main ${step}`);
    edited.push(new Map([...before, ...files]));
    stream.push(commit('main', step + 1, step, files));
  }
  for (let index = 0; index < branches; index++) {
    const step = MAIN_COMMITS - below(RECENT_COMMITS);
    const files = edit(edited[step] ?? new Map(), index % TEAMS, `branch ${index}`);
    stream.push(commit(`t${index % TEAMS}/issue-${index + 1}`, 100 + index, step + 1, files));
  }
  execFileSync('git', ['-c', 'init.defaultBranch=main', 'init', '--quiet', '--bare', folder]);
  execFileSync('git', ['-C', folder, 'fast-import', '--quiet'], { input: stream.join('') });
}

function teamFile(team: number, index: number): string {
  return `packages/t${team}/src/m${index % 50}/f${index}.ts`;
}

function original(path: string): string[] {
  return Array.from({ length: HOT_FILES.includes(path) ? 400 : 60 }, (_, line) => `${path} line ${line}`);
}

function firstFiles(): Files {
  const teams = Array.from({ length: TEAMS }, (_, team) => team);
  const owned = teams.flatMap((team) => Array.from({ length: FILES_PER_TEAM }, (_, index) => teamFile(team, index)));
  const workstreams = teams.map((n) => ({ name: `t${n}`, labelFilter: `team:t${n}`, folderScope: [`packages/t${n}`] }));
  const files: Files = new Map([...owned, ...HOT_FILES].map((path) => [path, original(path)]));
  return files.set('.squad/streams.json', [JSON.stringify({ workstreams })]);
}

export function commit(branch: string, mark: number, parent: number, files: Files): string {
  const header = `commit refs/heads/${branch}\nmark :${mark}\ncommitter Bench <bench@example.com> ${1_770_000_000 + mark} +0000\ndata 0\n`;
  const edits = [...files].map(([path, lines]) => `M 100644 inline ${path}\ndata <<END\n${lines.join('\n')}\nEND\n`);
  return `${header}${parent > 0 ? `from :${parent}\n` : ''}${edits.join('')}\n`;
}
