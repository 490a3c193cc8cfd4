import { readdirSync, readFileSync } from 'node:fs';
import { Octokit } from '@octokit/rest';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { REPOSITORY_EVENTS } from '../src/entrypoints/app/events.js';
import { APP_PERMISSIONS, WORKFLOW_PERMISSIONS } from '../src/entrypoints/doctor/permissions.js';
import { workflowProposal } from '../src/entrypoints/init/workflow.js';

/** From GitHub's "Permissions required for GitHub Apps", which the OpenAPI description does not carry. */
const OPERATIONS: Record<string, string> = {
  none: `apps/get-authenticated apps/list-installations apps/get-repo-installation apps/create-from-manifest
    apps/create-installation-access-token apps/list-repos-accessible-to-installation users/get-authenticated
    copilot/get-copilot-cloud-agent-configuration`,
  'metadata:read': 'repos/get repos/list-for-org repos/get-collaborator-permission-level repos/get-branch-rules',
  'checks:read': 'checks/list-for-ref',
  'checks:write': 'checks/create',
  'contents:read': 'repos/get-content repos/list-branches repos/get-branch',
  'contents:write': 'git-push pulls/merge repos/create-dispatch-event',
  'issues:read': `issues/get issues/list-for-repo issues/list-comments issues/list-comments-for-repo issues/list-events
    issues/list-labels-for-repo issues/list-dependencies-blocked-by`,
  'issues:write': `issues/create issues/update issues/create-comment issues/update-comment issues/delete-comment
    issues/create-label issues/add-labels issues/remove-label issues/remove-assignees`,
  'pull_requests:read': 'pulls/get pulls/list pulls/list-reviews',
  'pull_requests:write': 'pulls/create pulls/update',
  'statuses:read': 'repos/get-combined-status-for-ref',
  'statuses:write': 'repos/create-commit-status',
};

/** An App may subscribe to an event only if it can read the event's subject. */
const EVENTS: Record<string, string> = {
  'checks:read': 'check_run check_suite',
  'contents:read': 'delete push',
  'issues:read': 'issue_comment issue_dependencies issues',
  'merge_queues:read': 'merge_group',
  'metadata:read': 'label repository',
  'pull_requests:read': 'pull_request pull_request_review',
  'statuses:read': 'status',
};

function read(path: string) {
  return readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
}

const { paths } = JSON.parse(read('node_modules/@octokit/openapi/generated/api.github.com.json'));
const manifest = parse(read('app.yml'));
const methods: Record<string, Record<string, any>> = new Octokit().rest;
const METHOD = new RegExp(String.raw`(?:\boctokit|\.rest|\))\s*\.(${Object.keys(methods).join('|')})\s*\.(\w+)`, 'g');

/** Each as `VERB /path`, or `git-push`. */
function callsIn(code: string) {
  const named = [...code.matchAll(METHOD)].flatMap(([, scope = '', name = '']) => {
    const defaults = methods[scope]?.[name]?.endpoint.DEFAULTS;
    return defaults ? [`${defaults.method} ${defaults.url}`] : [];
  });
  const routes = [...code.matchAll(/\b(?:request|paginate|iterator)\(\s*['`]([A-Z]+ \/[^'`]*)/g)].map(
    ([, route = '']) => route,
  );
  return [
    ...named,
    ...routes,
    ...(/\[\s*'push',|'push',\s*'--/.test(code) ? ['git-push'] : []),
    ...(/\.graphql\b/.test(code) ? ['POST /graphql'] : []),
  ];
}

function callsUnder(isWanted: (file: string) => boolean) {
  const files = readdirSync(new URL('../src', import.meta.url), { recursive: true, encoding: 'utf8' });
  const wanted = files.filter((file) => file.endsWith('.ts') && isWanted(file));
  return [...new Set(wanted.flatMap((file) => callsIn(read(`src/${file}`))))];
}

function operationOf(call: string) {
  const [verb = '', path = ''] = call.split(' ');
  return paths[path]?.[verb.toLowerCase()];
}

function idOf(call: string): string {
  return operationOf(call)?.operationId ?? call;
}

function needOf(table: Record<string, string>, name: string) {
  const need = Object.keys(table).find((key) => table[key]?.split(/\s+/).includes(name));
  if (!need) throw new Error(`Add ${name} to this test, under the permission that it needs`);
  return need;
}

function leastPermissions(needs: string[]) {
  // Sorted, `write` comes after `read` and replaces it.
  return Object.fromEntries(
    needs
      .filter((need) => need !== 'none')
      .sort()
      .map((need) => need.split(':')),
  );
}

const calls = callsUnder(() => true);

test('finds calls in each form, and refuses one that is not mapped', () => {
  const code =
    "octokit.repos\n  .delete(x); createClient(c).pulls.merge(y); app.request('GET /meta'); git(['push', x])";
  expect(callsIn(code).map(idOf)).toEqual(['repos/delete', 'pulls/merge', 'meta/get', 'git-push']);
  expect(() => needOf(OPERATIONS, 'repos/delete')).toThrow('Add repos/delete');
});

test('every operation exists, is open to Apps and is not deprecated', () => {
  const rest = calls.filter((call) => call !== 'git-push');
  expect(rest.filter((call) => !operationOf(call) || operationOf(call).deprecated)).toEqual([]);
  const needingPermission = rest.filter((call) => needOf(OPERATIONS, idOf(call)) !== 'none');
  expect(needingPermission.filter((call) => !operationOf(call)['x-github'].enabledForGitHubApps)).toEqual([]);
});

test('app.yml asks for exactly what the code and its events need', () => {
  const needed = leastPermissions([
    ...calls.map((call) => needOf(OPERATIONS, idOf(call))),
    ...REPOSITORY_EVENTS.map((event) => needOf(EVENTS, event)),
  ]);
  expect(manifest.default_permissions).toEqual(needed);
  expect(APP_PERMISSIONS).toEqual(needed);
});

test('app.yml subscribes to exactly the events that are handled', () => {
  expect(manifest.default_events.toSorted()).toEqual(REPOSITORY_EVENTS.toSorted());
});

test('the workflow asks for exactly what the Action needs', () => {
  const used = callsUnder((file) => !/^(entrypoints[\\/](app|doctor|setup)|cross-squad)[\\/]/.test(file));
  const needs = used.map((call) => needOf(OPERATIONS, idOf(call)).replace('_', '-'));
  // Every workflow's token can read metadata.
  const needed = leastPermissions(needs.filter((need) => need !== 'metadata:read'));
  expect(parse(workflowProposal().content).jobs.reconcile.permissions).toEqual(needed);
  expect(WORKFLOW_PERMISSIONS).toEqual(needed);
});
