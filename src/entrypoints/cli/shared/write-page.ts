import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, UsageError } from '../../../util/errors.js';

/** Saves the page that `--html` asks for. */
export async function writePage(file: string, page: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, page);
  } catch (error) {
    throw new UsageError(`--html: cannot write the page (${messageOf(error)}); name a file in a writable folder`);
  }
}
