import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { ScanResult } from '../src/analysis/assessment/json.js';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const REPORT_PEAK = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

export interface TimedScan {
  result: ScanResult;
  seconds: number;
  /** Of the Node process; git's are not counted. */
  peakBytes: number;
}

/** Runs the built `scan --json` as a user would, start-up and output included. */
export function timedScan(repository: string, cacheFolder: string): TimedScan {
  const start = performance.now();
  const args = ['--import', REPORT_PEAK, CLI, 'scan', repository, '--json'];
  const env = { ...process.env, SQUAD_TOWER_CACHE: cacheFolder };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { env, maxBuffer: Infinity });
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`scan failed: ${stderr.toString()}`);
  const peakBytes = 1024 * Number(/^peak (\d+)/m.exec(stderr.toString())?.[1]);
  return { result: JSON.parse(stdout.toString()), seconds, peakBytes };
}
