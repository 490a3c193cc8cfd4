import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { GitError } from '../../platform/git/git.js';
import { BYTES } from '../../platform/git/paths.js';
import { isCrash, MERGE_COMMAND, MERGES_PER_PROCESS, type Merge, parseMerge } from './merges.js';
import type { Workspace } from './workspace.js';

/** Twice the output buffer of most C libraries. */
const PADDING_PATH = 'x'.repeat(8192);
/** Where the buffer is larger, padding is repeated until the answer comes. */
const PADDING_INTERVAL_MS = 20;

/**
 * Merges one at a time through a long-lived git, for merges that each need the result of the last. Older versions of
 * `merge-tree --stdin` hold an answer back until their buffer is full, so each question is followed by a made-up
 * merge that conflicts on a very long path.
 */
export class MergeSession {
  private padding: string | undefined;
  private process: MergeProcess | undefined;

  constructor(private readonly workspace: Workspace) {}

  async merge(ours: string, theirs: string): Promise<Merge> {
    const padding = (this.padding ??= writePadding(this.workspace));
    this.workspace.onMerge?.(1);
    this.workspace.sides.add(ours).add(theirs);
    if (this.process && this.process.asked > MERGES_PER_PROCESS) await this.close();
    const process = (this.process ??= new MergeProcess(this.workspace.git.spawn(MERGE_COMMAND)));
    const answer = process.ask(`${ours} ${theirs}`);
    process.send(padding);
    const timer = setInterval(() => process.send(padding), PADDING_INTERVAL_MS);
    try {
      return parseMerge(await answer, this.workspace.sides);
    } catch (error) {
      if (!isCrash(error)) throw error;
      await this.close();
      return { tree: '', clean: false, conflicts: [] };
    } finally {
      clearInterval(timer);
    }
  }

  async close(): Promise<void> {
    await this.process?.end();
    this.process = undefined;
  }
}

function writePadding(workspace: Workspace): string {
  function version(text: string, parents: string[]): string {
    return workspace.commit(workspace.tree([[PADDING_PATH, workspace.write('blob', text)]]), parents);
  }
  const ancestor = version('before', []);
  return `${version('after', [ancestor])} ${workspace.commit(workspace.tree([]), [ancestor])}`;
}

class MergeProcess {
  asked = 0;
  private sent = 0;
  private received = 0;
  private unread = '';
  private awaited: { number: number; resolve: (answer: string) => void } | undefined;
  /** Why it ended, once it has. */
  private readonly ended: Promise<Error>;

  constructor(private readonly child: ChildProcessWithoutNullStreams) {
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    child.stdout.setEncoding(BYTES).on('data', (text: string) => this.read(text));
    this.ended = new Promise((resolve) => {
      child.on('error', resolve);
      child.on('close', () => resolve(new GitError(MERGE_COMMAND, stderr)));
    });
  }

  send(line: string): void {
    this.sent++;
    this.child.stdin.write(`${line}\n`);
  }

  ask(line: string): Promise<string> {
    this.asked++;
    this.send(line);
    return new Promise((resolve, reject) => {
      this.awaited = { number: this.sent, resolve };
      void this.ended.then(reject);
    });
  }

  async end(): Promise<void> {
    this.child.stdin.end();
    await this.ended;
  }

  private read(text: string): void {
    const answers = (this.unread + text).split('\0\0');
    this.unread = answers.pop() ?? '';
    for (const answer of answers) {
      if (++this.received === this.awaited?.number) this.awaited.resolve(answer);
    }
  }
}
