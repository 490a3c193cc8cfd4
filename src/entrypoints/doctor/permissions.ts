export type Permissions = Readonly<Record<string, string | undefined>>;

/** test/permissions.test.ts keeps both lists equal to what the code uses. */
export const APP_PERMISSIONS = {
  checks: 'write',
  contents: 'write',
  issues: 'write',
  merge_queues: 'read',
  metadata: 'read',
  pull_requests: 'write',
  statuses: 'read',
};

export const WORKFLOW_PERMISSIONS = {
  checks: 'write',
  contents: 'write',
  issues: 'write',
  'pull-requests': 'write',
  statuses: 'read',
};

const LEVELS: readonly (string | undefined)[] = ['read', 'write', 'admin'];

/** Each as `name: level`. */
export function missingPermissions(needed: Permissions, granted: Permissions): string[] {
  return Object.entries(needed)
    .filter(([name, level]) => LEVELS.indexOf(granted[name]) < LEVELS.indexOf(level))
    .map(([name, level]) => `${name}: ${level}`);
}
