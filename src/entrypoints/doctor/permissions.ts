export type Permissions = Readonly<Record<string, string | undefined>>;

/** test/permissions.test.ts keeps both lists equal to what the code uses. */
export const APP_PERMISSIONS = {
  checks: 'write',
  contents: 'write',
  issues: 'write',
  merge_queues: 'read',
  metadata: 'read',
  pull_requests: 'write',
  statuses: 'write',
};

export const WORKFLOW_PERMISSIONS = {
  checks: 'write',
  contents: 'write',
  issues: 'write',
  'pull-requests': 'write',
  statuses: 'write',
};

/** Without it only the commit status that repeats the check is missing, so a setup that lacks it still works. */
export const STATUS_PERMISSION = 'statuses: write';
export const WITHOUT_STATUS = 'so the check is not repeated as a commit status';

const LEVELS: readonly (string | undefined)[] = ['read', 'write', 'admin'];

/** Each as `name: level`. */
export function missingPermissions(needed: Permissions, granted: Permissions): string[] {
  return Object.entries(needed)
    .filter(([name, level]) => LEVELS.indexOf(granted[name]) < LEVELS.indexOf(level))
    .map(([name, level]) => `${name}: ${level}`);
}
