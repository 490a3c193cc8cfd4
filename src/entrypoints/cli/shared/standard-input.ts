import { assertSize } from '../../../util/files.js';
import type { CliContext } from './context.js';

const SILENT_MS = 5000;

/** What was piped in, which is nothing on a terminal. Reading stops at the limit, as the stream may have no end. */
export async function readStandardInput({ note }: CliContext, maxBytes: number): Promise<Buffer> {
  if (process.stdin.isTTY) return Buffer.alloc(0);
  const reminder = setTimeout(() => note('Waiting for standard input to end'), SILENT_MS);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      size += chunk.length;
      assertSize('standard input', size, maxBytes);
      chunks.push(chunk);
    }
  } finally {
    clearTimeout(reminder);
  }
  return Buffer.concat(chunks);
}
