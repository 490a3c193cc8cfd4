import { z } from 'zod';
import { parseYaml, readDataFile } from '../../platform/data-files/data-file.js';
import { unique } from '../../util/collections.js';
import type { Files } from '../../util/files.js';

const WORKFLOW_PATH = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const CHECKING_TRIGGERS = ['pull_request', 'pull_request_target', 'push', 'merge_group'];

export const triggersShape = z.union([z.string(), z.array(z.string()), z.record(z.string(), z.unknown())]).nullish();
const headShape = z.object({ name: z.coerce.string().nullish(), on: triggersShape });

export function triggerNames(on: z.infer<typeof triggersShape>): string[] {
  return typeof on === 'string' || Array.isArray(on) ? [on].flat() : Object.keys(on ?? {});
}

/**
 * The workflows among these files that can put a check on a pull request, as `workflow_run` must name them.
 * One that cannot be read is left out: GitHub does not run it either.
 */
export async function ciWorkflows(files: Files, paths: readonly string[]): Promise<string[]> {
  const names: string[] = [];
  for (const path of paths.filter((each) => WORKFLOW_PATH.test(each))) {
    const head = (await readDataFile(files, path, parseYaml, headShape))?.value;
    if (triggerNames(head?.on).some((trigger) => CHECKING_TRIGGERS.includes(trigger))) names.push(head?.name || path);
  }
  // GitHub reads each name as a pattern.
  return unique(names).map((name) => name.replace(/[\\*+?![\]]/g, '\\$&'));
}
