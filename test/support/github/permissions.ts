import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Caller, Permissions } from './model.js';
import type { RepositoryState } from './state.js';

/** The App is as if registered from the manifest that we ship. */
export const manifest = parse(readFileSync(new URL('../../../app.yml', import.meta.url), 'utf8')) as {
  default_permissions: Permissions;
  default_events: string[];
};

export const WORKFLOW_TOKEN: Permissions = {
  checks: 'write',
  contents: 'write',
  issues: 'write',
  'pull-requests': 'write',
  statuses: 'write',
};

/** From GitHub's "Permissions required for GitHub Apps". The first match counts, and any one of its names will do. */
const SUBJECTS: [RegExp, string[]][] = [
  [/\/check-(runs|suites)/, ['checks']],
  [/\/status(es)?(\/|$)/, ['statuses']],
  [/^\/pulls\/.*\/merge$/, ['contents']],
  [/\/pulls/, ['pull_requests']],
  [/^\/issues$|\/dependencies\//, ['issues']],
  [/^\/(issues|labels)/, ['issues', 'pull_requests']],
  [/^\/actions\/permissions|\/protection/, ['administration']],
  [/^\/actions/, ['actions']],
  [/^\/(branches|commits|compare|contents|dispatches|git|merges)/, ['contents']],
  [/^$|^\/(collaborators|rules)/, ['metadata']],
];

/** `path` follows `/repos/{owner}/{repo}`. Where an issue's number is given, its kind decides. */
export function permissionsFor(path: string, repo: RepositoryState, issueNumber: string | undefined) {
  const names = SUBJECTS.find(([pattern]) => pattern.test(path))?.[1];
  if (!names) throw new Error(`Add the permission that ${path} needs to the fake's permissions.ts`);
  const issue = repo.issues[Number(issueNumber) - 1];
  return issue && names.length > 1 ? [issue.pull ? 'pull_requests' : 'issues'] : names;
}

/** Whether an App's or a workflow's token has the permission. What is public can be read without one. */
export function isGranted(caller: Caller, repo: RepositoryState, name: string, level: 'read' | 'write') {
  if (caller.kind !== 'actions' && caller.kind !== 'installation') return true;
  if (level === 'read' && (name === 'metadata' || (!repo.private && name !== 'administration'))) return true;
  const granted = caller.permissions[name] ?? caller.permissions[name.replace('_', '-')];
  return granted === 'write' || granted === level;
}
