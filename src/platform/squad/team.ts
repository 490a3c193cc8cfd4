import { z } from 'zod';

/** A folder, a file or a glob. */
export const scopeEntry = z.string().max(1024);

/** A SubSquad. */
export interface Team {
  name: string;
  label: string;
  /** Its lane: folders, files and globs, as the user wrote them. */
  folders: string[];
  workflow: string;
  description?: string;
}
