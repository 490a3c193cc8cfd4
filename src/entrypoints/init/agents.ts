import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { applyEdits, findNodeAtLocation, modify, type ParseError, parseTree } from 'jsonc-parser';
import { readTextFile, UnreadableFile } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import type { InitFile, Proposal } from './proposal.js';

const SERVER_NAME = 'squad-tower';
/** By name, since the file is shared with people whose paths differ. */
const SERVER = { type: 'stdio', command: 'squad-tower', args: ['mcp'] };

const CLIENTS = [
  { path: '.mcp.json', key: 'mcpServers', readers: 'Copilot CLI and Claude Code' },
  { path: '.vscode/mcp.json', key: 'servers', readers: 'VS Code' },
] as const;

const SKILL = `---
name: squad-tower
description: Use before choosing an issue and before editing files in this repository, where several agent teams work at once.
---

# Working beside other teams

The \`squad-tower\` MCP server has these tools. Without it, run \`squad-tower next\` and \`squad-tower who PATH...\`.

1. **Before you choose work, call \`next\`.** Take the first issue and use the branch name that it gives. An issue that
   it does not offer belongs to another team, is taken, or waits for a prerequisite.
2. **Before you edit, call \`who\` with the paths.**
   - In another team's lane: leave the file alone, and ask that team in an issue.
   - Another open change touches the same lines: wait for it to land, or work elsewhere in the file.
3. **Before you open a pull request, call \`scan\`** and deal with what it says about your branch.
`;

export const SKILL_PROPOSALS: readonly Proposal[] = [
  { path: '.github/skills/squad-tower/SKILL.md', content: SKILL, purpose: 'tells Copilot when to call next and who' },
  {
    path: '.claude/skills/squad-tower/SKILL.md',
    content: SKILL,
    purpose: 'tells Claude Code when to call next and who',
  },
];

/** The text with our server added and all else, comments too, as it was. `undefined` when it is there already. */
function withServer(file: string, key: string, text: string): string | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    throw new UnreadableFile(file, `line ${text.slice(0, error.offset).split('\n').length} is not valid JSON`);
  }
  const servers = tree && findNodeAtLocation(tree, [key]);
  if ([tree, servers].some((node) => node && node.type !== 'object')) {
    throw new UnreadableFile(file, `it should be an object, with an object under "${key}"`);
  }
  if (servers && findNodeAtLocation(servers, [SERVER_NAME])) return undefined;
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = {
    insertSpaces: !indent.startsWith('\t'),
    tabSize: indent.length,
    insertFinalNewline: true,
  };
  return applyEdits(text, modify(text, [key, SERVER_NAME], SERVER, { formattingOptions }));
}

/** Every file is read before any is written, so that a broken one changes nothing. */
export async function registerServer(root: string, dryRun = false): Promise<InitFile[]> {
  const plans = await Promise.all(
    CLIENTS.map(async ({ path, key, readers }) => {
      const before = await readTextFile(join(root, path), limits.dataFileBytes, path);
      return { path, readers, isNew: before === undefined, after: withServer(path, key, before ?? '') };
    }),
  );
  const files: InitFile[] = [];
  for (const { path, readers, isNew, after } of plans) {
    if (after === undefined) {
      files.push({ path, status: 'kept', reason: `it lists ${SERVER_NAME} already` });
      continue;
    }
    if (!dryRun) {
      await mkdir(dirname(join(root, path)), { recursive: true });
      await writeFile(join(root, path), after);
    }
    const written = isNew ? 'created' : 'updated';
    files.push({ path, status: dryRun ? 'planned' : written, reason: `the MCP server, for ${readers}` });
  }
  return files;
}
