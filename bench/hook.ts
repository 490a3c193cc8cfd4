/** `npm run bench -- hook`: how long an agent waits before an edit, in a clone of the monorepo with 300 branches. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildMonorepo } from './monorepo.js';
import { CLI, measure } from './startup.js';

export async function run(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'tower-bench-'));
  const cwd = join(folder, 'clone');
  const git = (...args: string[]): string[] => execFileSync('git', args, { encoding: 'utf8' }).trim().split('\n');
  try {
    buildMonorepo(join(folder, 'origin'), 300);
    git('clone', '--quiet', join(folder, 'origin'), cwd);
    const env = { PATH: process.env['PATH'], HOME: folder };
    const touched = git('-C', cwd, 'log', '--remotes', '^main', '--format=', '--name-only').filter(Boolean);
    const times = (path: string): number => touched.filter((other) => other === path).length;
    const [busiest = ''] = [...new Set(touched)].sort((a, b) => times(b) - times(a));
    measure('Node alone', ['--eval', ''], { env });
    for (const path of ['new.ts', busiest]) {
      const input = JSON.stringify({ cwd, tool_name: 'Write', tool_input: { file_path: path } });
      measure(`A file that ${times(path)} commits touch (target: under 300 ms)`, [CLI, 'hook', 'claude'], {
        env,
        input,
      });
    }
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
