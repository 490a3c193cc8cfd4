/** The only name that Squad's code reads. */
export const TEAM_FILE = '.squad/workstreams.json';
/** The name that Squad's documentation gives. */
export const DOCUMENTED_TEAM_FILE = '.squad/streams.json';
export const DEFAULT_WORKFLOW = 'branch-per-issue';

/** A SubSquad. */
export interface Team {
  name: string;
  label: string;
  /** Its lane: folders, files and globs, as the user wrote them. */
  folders: string[];
  workflow: string;
  description?: string;
}
