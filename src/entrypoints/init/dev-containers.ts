import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { unique } from '../../util/collections.js';
import { limits } from '../../util/limits.js';
import { foldersAbove } from '../../util/paths.js';
import { slugOf } from '../../util/text/words.js';
import { codeownersLanes } from './codeowners.js';
import type { ProposedLane, Survey } from './proposal.js';

const LOCATION = /^(\.devcontainer\/([^/]+\/)?|\.)devcontainer\.json$/;

/** A value such as `${localEnv:TEAM}` names no team. */
const teamName = z
  .string()
  .trim()
  .regex(/^[^$]+$/);
const variables = z.object({ SQUAD_TEAM: teamName }).optional().catch(undefined);
const devContainer = z.object({ containerEnv: variables, remoteEnv: variables }).catch({});

/** One lane for each `SQUAD_TEAM`: that of its namesake in CODEOWNERS, or else the highest folders of its name. */
export async function devContainerLanes(survey: Survey): Promise<ProposedLane[]> {
  const { files, paths } = survey;
  const found = paths
    .filter((path) => LOCATION.test(path))
    .map(async (path) => {
      const { remoteEnv, containerEnv } = devContainer.parse(
        parse((await files.read(path, limits.dataFileBytes)) ?? ''),
      );
      return (remoteEnv ?? containerEnv)?.SQUAD_TEAM ?? [];
    });
  const names = unique((await Promise.all(found)).flat());
  if (names.length === 0) return [];
  const owned = await codeownersLanes(survey);
  const folders = unique(paths.filter((path) => !path.startsWith('.')).flatMap(foldersAbove));
  return names.map((name) => {
    const isNamesake = (other: string): boolean => stemOf(other) === stemOf(name);
    const named = folders.filter((folder) => isNamesake(folder.slice(folder.lastIndexOf('/') + 1)));
    const highest = Math.min(...named.map(depthOf));
    const lane = owned.find((owner) => isNamesake(owner.name))?.folders;
    return { name, exact: true, folders: lane ?? named.filter((folder) => depthOf(folder) === highest) };
  });
}

/** `ui-team` and `Squad UI` both give `ui`. */
function stemOf(name: string): string {
  return slugOf(name).replace(/^(team|squad)-|-(team|squad)$/g, '') || name;
}

function depthOf(folder: string): number {
  return foldersAbove(folder).length;
}
