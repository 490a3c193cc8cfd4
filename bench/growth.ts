/** `npm run bench -- growth`: the built commands on many teams, and on a long chain and a long cycle of issues. */
import assert from 'node:assert/strict';
import { execa } from 'execa';
import { MEGABYTE } from '../src/util/limits.js';
import { gitEnvironment, TestRepository } from '../test/support/repository.js';
import { show } from './figures.js';
import { built, type Stage, TWO_TEAMS, unlimited, withStage } from './stage.js';

const TEAMS = 1000;
const FILES_OF_A_TEAM = 10;
const ISSUES = 3000;
const REPORT_USAGE = `data:text/javascript,process.on('exit',()=>{const u=process.resourceUsage();console.error('usage',u.userCPUTime+u.systemCPUTime,u.maxRSS)})`;

/** Runs a command as a user would, shows what it took, and gives its output. Memory and CPU time are without git's. */
async function timed(stage: Stage, label: string, args: string[], cwd = stage.folder()): Promise<string> {
  const { hub } = stage;
  const { stdout, stderr, durationMs } = await execa(
    process.execPath,
    ['--import', REPORT_USAGE, built('cli/main.js'), ...args],
    {
      cwd,
      extendEnv: false,
      env: {
        ...gitEnvironment,
        HOME: stage.folder(),
        GITHUB_API_URL: hub.url,
        GITHUB_TOKEN: hub.tokenFor('maintainer'),
      },
    },
  );
  const [, microseconds, kilobytes] = /^usage (\d+) (\d+)/m.exec(stderr) ?? [];
  const figures = [
    `${(durationMs / 1000).toFixed(1)} s`,
    `${(Number(microseconds) / 1e6).toFixed(1)} s of CPU`,
    `${((Number(kilobytes) * 1024) / MEGABYTE).toFixed(0)} MB`,
    `${(Buffer.byteLength(stdout) / 1024).toFixed(0)} KB of output`,
  ];
  show(`  ${label}`, figures.join(', '));
  return stdout;
}

async function manyTeams(stage: Stage): Promise<void> {
  console.log(`${TEAMS} teams with two globs each, ${TEAMS * FILES_OF_A_TEAM} files`);
  const names = Array.from({ length: TEAMS }, (_, index) => `team-${index}`);
  const files = names.flatMap((name) =>
    Array.from({ length: FILES_OF_A_TEAM }, (_, index) =>
      index === 0 ? `docs/guides/${name}/index.md` : `packages/${name}/src/part-${index}.ts`,
    ),
  );
  const repository = TestRepository.create(stage.folder(), Object.fromEntries(files.map((path) => [path, ''])));
  for (const [label, code, text, verdict] of [
    ['validate', 'ts', 'md', 'no problems'],
    ['validate, when no glob matches', 'go', 'rst', '0 errors, 2,000 warnings'],
  ] as const) {
    const workstreams = names.map((name) => ({
      name,
      labelFilter: `team:${name}`,
      folderScope: [`packages/${name}/**/*.${code}`, `**/${name}/*.${text}`],
    }));
    repository.commit({ '.squad/workstreams.json': JSON.stringify({ workstreams }, null, 2) });
    const output = await timed(stage, label, ['validate'], repository.folder);
    assert.equal(output.split('\n').at(-1), `1,000 teams, ${verdict}.`);
  }
}

async function manyIssues(stage: Stage, shape: 'chain' | 'cycle'): Promise<void> {
  console.log(`A ${shape} of ${ISSUES} dependent issues`);
  const repo = stage.hub.createRepository(`acme/${shape}`, {
    files: TWO_TEAMS,
    collaborators: { maintainer: 'admin' },
  });
  repo.openIssue({ body: shape === 'cycle' ? `Depends on #${ISSUES}` : '', labels: ['team:ui'] });
  for (let before = 1; before < ISSUES; before++)
    repo.openIssue({ body: `Depends on #${before}`, labels: ['team:ui'] });
  const command = (line: string) => timed(stage, line, [...line.split(' '), '--repo', repo.fullName]);

  const next = await command('next');
  assert.match(next, shape === 'chain' ? /#1 .*\(unblocks 2999\)/ : /3000 blocked/);
  await command('board');
  for (const line of ['board --json', 'reconcile --dry-run --json']) {
    const paths = (await command(line)).match(/#1 → #3000/g) ?? [];
    assert.equal(paths.length, shape === 'cycle' ? 1 : 0, `${line} must name a cycle once`);
  }
}

export async function run(args: string[]): Promise<void> {
  assert.deepEqual(args, [], 'this benchmark takes no arguments');
  await withStage(unlimited(manyTeams));
  for (const shape of ['chain', 'cycle'] as const) await withStage(unlimited((stage) => manyIssues(stage, shape)));
}
