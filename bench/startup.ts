/** `npm run bench -- startup`: how long `--help` takes, beside Node with nothing to do. */
import { type ExecFileSyncOptions, execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const RUNS = 21;

export function measure(name: string, args: string[], options?: ExecFileSyncOptions): void {
  const times = Array.from({ length: RUNS }, () => {
    const started = performance.now();
    execFileSync(process.execPath, args, options);
    return Math.round(performance.now() - started);
  }).sort((a, b) => a - b);
  console.log(
    `${name}: median ${times[(RUNS - 1) / 2]} ms, fastest ${times[0]} ms, slowest ${times.at(-1)} ms, of ${RUNS} runs`,
  );
}

export async function run(): Promise<void> {
  measure('Node alone', ['--eval', '']);
  measure('squad-tower --help (target: under 150 ms)', [CLI, '--help']);
}
