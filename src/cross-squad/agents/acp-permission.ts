import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, resolve(folder, path));
  return !isAbsolute(way) && !way.split(sep).some((part) => part === '..' || part.toLowerCase() === '.git');
}

/** What `--allow-tool` means to an agent that asks. A pattern such as `shell(git:*)` is Copilot's, and allows nothing. */
export function isAllowed(call: ToolCallUpdate, folder: string, allowTools: readonly string[] = []): boolean {
  if (allowTools.includes('all')) return true;
  if (call.kind === 'execute') return allowTools.includes('shell');
  if (call.kind === 'fetch') return allowTools.includes('url');
  const paths = [...(call.locations ?? []), ...(call.content ?? []).filter((content) => content.type === 'diff')].map(
    ({ path }) => path,
  );
  if (paths.length === 0 || !paths.every((path) => isInside(folder, path))) return false;
  if (call.kind === 'read' || call.kind === 'search') return true;
  return ['edit', 'delete', 'move'].includes(call.kind ?? '') && allowTools.includes('write');
}
