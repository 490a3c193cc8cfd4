import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { messageOf } from '../../util/errors.js';
import { refPart } from '../../platform/git/side-refs.js';

const VERSION = 1;

const stored = z.object({
  version: z.literal(VERSION),
  branch: z.string(),
  id: z.string(),
  attempt: z.number(),
  status: z.string(),
  resultFile: z.string(),
  resultText: z.string(),
});

export type KeptResult = Omit<z.infer<typeof stored>, 'version'>;

/** Results that have not reached the remote yet. They outlive the process. */
export class Outbox {
  private readonly kept = new Map<string, KeptResult>();

  constructor(
    readonly folder: string,
    private readonly warn: (message: string) => void,
  ) {}

  async load(): Promise<void> {
    for (const name of (await readdir(this.folder)).filter((each) => each.endsWith('.json'))) {
      const path = join(this.folder, name);
      try {
        this.kept.set(path, stored.parse(JSON.parse(await readFile(path, 'utf8'))));
      } catch {
        this.warn(`${path} is not a result that this version can read; it is left there and not pushed`);
      }
    }
  }

  list(): KeptResult[] {
    return [...this.kept.values()];
  }

  /** A full disk does not lose the result while this process lives. */
  async keep(result: KeptResult): Promise<void> {
    const path = this.pathOf(result);
    await writeFileAtomic(path, JSON.stringify({ version: VERSION, ...result }), { mode: 0o600 }).catch(
      (error: unknown) =>
        this.warn(`the result of ${result.id} could not be saved on this machine: ${messageOf(error)}`),
    );
    this.kept.set(path, result);
  }

  async drop(result: KeptResult): Promise<void> {
    for (const [path, each] of this.kept) {
      if (each !== result) continue;
      this.kept.delete(path);
      await rm(path, { force: true });
    }
  }

  private pathOf({ branch, id, attempt }: KeptResult): string {
    return join(this.folder, `${refPart(id, JSON.stringify([branch, id, attempt]))}.json`);
  }
}
