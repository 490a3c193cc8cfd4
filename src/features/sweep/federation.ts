import { z } from 'zod';
import { type Files, UnreadableFile } from '../../util/files.js';
import { limits } from '../../util/limits.js';

export interface Federation {
  /** The permanent branches of its teams. */
  branches: string[];
  /** Federation is in use, but its teams are not known. */
  unsure: boolean;
}

const registry = z.object({
  teams: z.array(z.object({ domain: z.string(), metadata: z.object({ branch: z.string().nullish() }).nullish() })),
});

async function readTeamBranches(files: Files): Promise<string[] | 'unreadable' | 'unlisted'> {
  try {
    const text = await files.read('.squad/teams.json', limits.dataFileBytes);
    if (text === undefined) {
      return (await files.read('federate.config.json', limits.dataFileBytes)) === undefined ? [] : 'unlisted';
    }
    const { teams } = registry.parse(JSON.parse(text));
    return teams.flatMap(({ domain, metadata }) => [`squad/${domain}`, ...(metadata?.branch ? [metadata.branch] : [])]);
  } catch (error) {
    if (error instanceof UnreadableFile || error instanceof SyntaxError || error instanceof z.ZodError) {
      return 'unreadable';
    }
    throw error;
  }
}

/** The registry is often left uncommitted, so a working tree is worth reading beside the default branch. */
export async function readFederation(places: readonly Files[]): Promise<Federation> {
  const found = await Promise.all(places.map(readTeamBranches));
  const branches = found.flatMap((each) => (typeof each === 'string' ? [] : each));
  return { branches, unsure: found.includes('unreadable') || (found.includes('unlisted') && branches.length === 0) };
}
