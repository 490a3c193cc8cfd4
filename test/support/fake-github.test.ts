import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Octokit } from '@octokit/rest';
import { execa } from 'execa';
import { createNodeMiddleware, Probot, ProbotOctokit } from 'probot';
import { expect, onTestFinished, test } from 'vitest';
import { type FakeGitHub, startFakeGitHub } from './github/index.js';
import { component, fill, violation } from './github/spec.js';
import { useFakeGitHub } from './github/use.js';
import { git, gitEnvironment } from './repository.js';
import { scratchFolder } from './scratch.js';

const shop = { owner: 'acme', repo: 'shop' };
const first = { ...shop, issue_number: 1 };

function client(hub: FakeGitHub, auth?: string) {
  return new Octokit({ baseUrl: hub.url, auth, log: { debug() {}, info() {}, warn() {}, error() {} } }).rest;
}

function probotFor(hub: FakeGitHub, appId = hub.app.id) {
  return new Probot({
    appId,
    privateKey: hub.app.privateKey,
    secret: hub.app.webhookSecret,
    baseUrl: hub.url,
    logLevel: 'fatal',
    Octokit: ProbotOctokit.defaults((o: object) => ({ ...o, throttle: { enabled: false }, retry: { enabled: false } })),
  });
}

async function setUp(settings = {}) {
  const hub = await useFakeGitHub();
  const repo = hub.createRepository('acme/shop', { files: { 'a.txt': 'a\n' }, ...settings });
  return { hub, repo, api: client(hub, hub.installationToken()) };
}

/** Asynchronous, because the server that git talks to runs in this process. */
function remoteGit(cwd: string, token: string, ...args: string[]) {
  const header = `http.extraheader=Authorization: Basic ${btoa(`x-access-token:${token}`)}`;
  const env = { ...gitEnvironment, GIT_TERMINAL_PROMPT: '0' };
  return execa('git', ['-c', header, ...args], { cwd, env, extendEnv: false });
}

test('a real Probot authenticates, and sees each owner as an installation', async () => {
  const { hub } = await setUp();
  hub.createRepository('other/secret', { private: true });
  const probot = probotFor(hub);
  const { apps } = (await probot.auth()).rest;
  expect((await apps.getAuthenticated()).data?.slug).toBe(hub.app.slug);
  expect((await apps.listInstallations()).data.map(({ id }) => id)).toEqual([1, 2]);
  expect((await apps.getRepoInstallation(shop)).data.id).toBe(1);
  const { rest } = await probot.auth(1);
  expect((await rest.apps.listReposAccessibleToInstallation()).data.repositories).toMatchObject([{ name: 'shop' }]);
  await expect(rest.repos.get({ owner: 'other', repo: 'secret' })).rejects.toMatchObject({ status: 404 });
  await expect(rest.users.getAuthenticated()).rejects.toMatchObject({ status: 403 });
  await expect((await probotFor(hub, 7).auth()).rest.apps.getAuthenticated()).rejects.toMatchObject({ status: 401 });
  expect(hub.writes()).toEqual([]);
});

test('tokens have the rights of their holders', async () => {
  const { hub, repo, api } = await setUp({ collaborators: { keeper: 'maintain' } });
  const library = hub.createRepository('acme/library');
  const outsider = client(hub, hub.tokenFor('outsider'));
  expect((await outsider.users.getAuthenticated()).data.login).toBe('outsider');
  expect((await outsider.issues.create({ ...shop, title: 'Hi', labels: ['bug'] })).data.labels).toEqual([]);
  await expect(outsider.issues.addLabels({ ...first, labels: ['bug'] })).rejects.toMatchObject({ status: 403 });
  for (const token of [hub.actionsToken(library), hub.actionsToken(repo, { readOnly: true })]) {
    expect((await client(hub, token).repos.get(shop)).data.clone_url).toBe(repo.cloneUrl);
    await expect(client(hub, token).issues.createComment({ ...first, body: 'x' })).rejects.toMatchObject({
      status: 403,
    });
  }
  const { data } = await api.repos.getCollaboratorPermissionLevel({ ...shop, username: 'keeper' });
  expect(data).toMatchObject({ permission: 'write', role_name: 'maintain' });
});

test('lists are paged, and an unchanged one costs nothing', async () => {
  const { hub, repo } = await setUp();
  repo.openIssue();
  for (let index = 0; index < 120; index++) repo.comment(1, `Comment ${index}`);
  const octokit = new Octokit({ baseUrl: hub.url, auth: hub.tokenFor() });
  expect(await octokit.paginate(octokit.rest.issues.listComments, first)).toHaveLength(120);
  expect(hub.countedCalls()).toBe(4);
  const { issues } = client(hub, hub.tokenFor());
  const { headers } = await issues.get(first);
  expect(headers['x-ratelimit-remaining']).toBe('4995');
  const again = { ...first, headers: { 'if-none-match': headers.etag } };
  await expect(issues.get(again)).rejects.toMatchObject({ status: 304 });
  expect(hub.countedCalls()).toBe(5);
  repo.addLabel(1, 'bug');
  expect((await issues.get(again)).status).toBe(200);
});

test('an ETag dies with its token, and the quota does not', async () => {
  const { hub, repo } = await setUp();
  const { headers } = await client(hub, hub.actionsToken(repo)).repos.get(shop);
  const token = hub.actionsToken(repo);
  const { repos } = client(hub, token);
  expect((await repos.get({ ...shop, headers: { 'if-none-match': headers.etag } })).status).toBe(200);
  expect(hub.spendQuota(token, 997)).toBe(1);
  await repos.get(shop);
  await expect(repos.get(shop)).rejects.toMatchObject({
    status: 403,
    response: { headers: { 'x-ratelimit-remaining': '0' } },
  });
  hub.advanceClock(3_600_000);
  expect((await repos.get(shop)).headers['x-ratelimit-remaining']).toBe('999');
});

test('writes are limited by the minute and by the hour', async () => {
  const { hub, repo, api } = await setUp();
  repo.openIssue();
  Object.assign(hub.limits, { writesPerMinute: 2, writesPerHour: 3 });
  const write = () => api.issues.createComment({ ...first, body: 'x' }).catch((error: { status: number }) => error);
  const statuses = async () => [(await write()).status, (await write()).status, (await write()).status];
  expect(await statuses()).toEqual([201, 201, 403]);
  hub.advanceClock(60_000);
  expect(await statuses()).toEqual([201, 403, 403]);
  hub.advanceClock(3_600_000);
  expect(await statuses()).toEqual([201, 201, 403]);
});

test('each endpoint needs its own permission', async () => {
  const { hub, repo } = await setUp({ private: true });
  repo.openIssue();
  repo.openPull({ head: 'work', fork: { edits: { 'b.txt': 'b' } } });
  const { issues, pulls } = client(hub, hub.actionsToken(repo, { permissions: { issues: 'write' } }));
  await issues.createComment({ ...first, body: 'x' });
  await expect(issues.createComment({ ...shop, issue_number: 2, body: 'x' })).rejects.toMatchObject({
    response: { status: 403, headers: { 'x-accepted-github-permissions': 'pull_requests=write' } },
  });
  await expect(pulls.list(shop)).rejects.toMatchObject({ status: 403 });
});

test('issues keep labels, comments, events and times', async () => {
  const { hub, repo, api } = await setUp();
  repo.openIssue({ labels: ['Team:UI'], assignees: ['maintainer'] });
  repo.openIssue({ author: 'outsider' });
  hub.advanceClock(86_400_000);
  const since = hub.now().toISOString();
  await api.issues.addLabels({ ...first, labels: ['team:ui', 'a/b c'] });
  await api.issues.removeLabel({ ...first, name: 'A/B c' });
  await api.issues.removeAssignees({ ...first, assignees: ['maintainer'] });
  expect(repo.labelsOf(1)).toEqual(['Team:UI']);
  expect((await api.issues.listLabelsForRepo(shop)).data).toHaveLength(2);
  expect((await api.issues.listForRepo({ ...shop, since })).data).toMatchObject([{ number: 1 }]);
  expect((await api.issues.listForRepo({ ...shop, creator: 'outsider' })).data).toMatchObject([{ number: 2 }]);
  const comment = { ...shop, comment_id: (await api.issues.createComment({ ...first, body: 'One' })).data.id };
  await api.issues.updateComment({ ...comment, body: 'Two' });
  expect((await api.issues.getComment(comment)).data).toMatchObject({
    body: 'Two',
    user: { login: 'squad-tower[bot]' },
  });
  await api.issues.deleteComment(comment);
  expect((await api.issues.listCommentsForRepo(shop)).data).toEqual([]);
  await api.issues.update({ ...first, state: 'closed', state_reason: 'not_planned' });
  expect(repo.issue(1)).toMatchObject({ state: 'closed', state_reason: 'not_planned' });
  repo.reopenIssue(1);
  const { data: events } = await api.issues.listEvents(first);
  expect(events.map(({ event }) => event).join(' ')).toBe(
    'labeled assigned labeled unlabeled unassigned closed reopened',
  );
  expect(events[0]).toMatchObject({ actor: { login: 'maintainer' }, label: { name: 'Team:UI' } });
});

test("GitHub's limits are refused with 422", async () => {
  const { repo, api } = await setUp();
  repo.openIssue({ labels: ['bug'] });
  const check = { ...shop, name: 'Check', head_sha: repo.commit('main', {}) };
  const note = { path: 'a.txt', start_line: 1, end_line: 1, annotation_level: 'failure', message: 'x' } as const;
  const sized = [
    [65_536, (size: number) => api.issues.createComment({ ...first, body: 'x'.repeat(size) })],
    [50, (size: number) => api.issues.createLabel({ ...shop, name: 'x'.repeat(size) })],
    [21_845, (size: number) => api.checks.create({ ...check, output: { title: 't', summary: '€'.repeat(size) } })],
    [
      50,
      (size: number) =>
        api.checks.create({ ...check, output: { title: 't', summary: '', annotations: Array(size).fill(note) } }),
    ],
  ] as const;
  for (const [limit, send] of sized) {
    expect((await send(limit)).status).toBe(201);
    await expect(send(limit + 1)).rejects.toMatchObject({ status: 422 });
  }
  await expect(api.issues.createLabel({ ...shop, name: 'BUG' })).rejects.toThrow('already_exists');
});

test('dependencies cross repositories and can be switched off', async () => {
  const { hub, repo, api } = await setUp();
  const library = hub.createRepository('acme/library');
  repo.blockBy(repo.openIssue().number, library, library.openIssue().number);
  expect((await api.issues.listDependenciesBlockedBy(first)).data).toMatchObject([{ repository: { name: 'library' } }]);
  library.closeIssue(1);
  expect((await api.issues.get(first)).data.issue_dependencies_summary).toMatchObject({
    blocked_by: 0,
    total_blocked_by: 1,
  });
  hub.setDependencies(false);
  await expect(api.issues.listDependenciesBlockedBy(first)).rejects.toMatchObject({ status: 404 });
});

test('check runs belong to their App, and updates append annotations', async () => {
  const { hub, repo, api } = await setUp();
  const ref = repo.commit('main', {});
  const note = { path: 'a.txt', start_line: 1, end_line: 1, annotation_level: 'failure', message: 'x' } as const;
  const output = { title: 'Title', summary: 'Summary', annotations: [note] };
  const check = { ...shop, name: 'Squad Tower', head_sha: ref, output };
  await api.checks.create({ ...check, status: 'completed', conclusion: 'failure' });
  const update = {
    ...shop,
    check_run_id: (await api.checks.create(check)).data.id,
    conclusion: 'success',
    output,
  } as const;
  await api.checks.update(update);
  expect(repo.checkOf(ref)).toMatchObject({ conclusion: 'success', output: { annotations: [note, note] } });
  expect((await api.checks.listAnnotations({ ...shop, check_run_id: update.check_run_id })).data).toHaveLength(2);
  await expect(client(hub, hub.actionsToken(repo)).checks.update(update)).rejects.toMatchObject({ status: 403 });
  await expect(client(hub, hub.tokenFor()).checks.create(check)).rejects.toMatchObject({ status: 403 });
  repo.setCheck(ref, 'build', null);
  const { check_runs } = (await api.checks.listForRef({ ...shop, ref })).data;
  expect(check_runs).toMatchObject([{ status: 'in_progress' }, { conclusion: 'success', app: { id: hub.app.id } }]);
  expect(
    (await api.checks.listForRef({ ...shop, ref, filter: 'all', check_name: 'Squad Tower' })).data.total_count,
  ).toBe(2);
  repo.setStatus(ref, 'deploy', 'error');
  expect((await api.repos.getCombinedStatusForRef({ ...shop, ref })).data.state).toBe('failure');
});

test('pull requests follow their branches, forks included', async () => {
  const { repo, api } = await setUp();
  repo.commit('ui/x', { 'say "é"\n.txt': 'x', 'a.txt': null });
  await api.pulls.create({ ...shop, head: 'ui/x', base: 'main', title: 'X' });
  const sha = repo.commit('ui/x', { 'b.txt': 'b' });
  repo.openPull({ head: 'ui/x', fork: { edits: { 'c.txt': 'c' } }, labels: ['bug'] });
  repo.review(1, 'keeper', 'APPROVED');
  expect(git(repo.gitDir, 'ls-tree', '-z', '--name-only', 'refs/pull/1/head')).toBe('b.txt\0say "é"\n.txt\0');
  const { data } = await api.pulls.list(shop);
  expect(data).toMatchObject([{ head: { repo: { full_name: 'outsider/shop' } } }, { head: { sha } }]);
  expect(data[0]).not.toHaveProperty('mergeable');
  expect((await api.pulls.list({ ...shop, head: 'acme:ui/x' })).data).toMatchObject([{ number: 1 }]);
  expect((await api.pulls.listReviews({ ...shop, pull_number: 1 })).data).toMatchObject([{ commit_id: sha }]);
  expect((await api.issues.listForRepo({ ...shop, labels: 'BUG' })).data).toMatchObject([{ pull_request: {} }]);
  const group = repo.enqueue([1, 2]);
  expect(git(repo.gitDir, 'branch', '--points-at', group)).toMatch(/gh-readonly-queue\/main\/pr-2-[0-9a-f]{40}$/);
  expect(git(repo.gitDir, 'ls-tree', '--name-only', group)).toContain('b.txt\nc.txt');
  expect((await api.pulls.update({ ...shop, pull_number: 2, state: 'closed' })).data.state).toBe('closed');
});

test.each([
  ['merge', '5'],
  ['squash', '3'],
  ['rebase', '4'],
] as const)('a %s leaves its own history and closes the linked issue', async (method, commits) => {
  const { repo, api } = await setUp();
  repo.openIssue();
  repo.commit('work', { 'b.txt': 'b' });
  repo.commit('work', { 'c.txt': 'c' });
  repo.commit('main', { 'd.txt': 'd' });
  const commit_sha = repo.mergePull(repo.openPull({ head: 'work', body: 'Fixes #1' }).number, method);
  expect(git(repo.gitDir, 'rev-list', '--count', 'main')).toBe(commits);
  expect(repo.issue(1).state).toBe('closed');
  expect((await api.pulls.get({ ...shop, pull_number: 2 })).data.merged).toBe(true);
  expect((await api.repos.listPullRequestsAssociatedWithCommit({ ...shop, commit_sha })).data).toMatchObject([
    { number: 2 },
  ]);
});

test('git fetches and pushes over HTTP within the rules', async () => {
  const { hub, repo, api } = await setUp({ private: true });
  repo.commit('work', { 'b.txt': 'b' });
  repo.commit('release/1', {});
  repo.protect('release/*');
  repo.openPull({ head: 'work' });
  const folder = scratchFolder();
  const token = hub.actionsToken(repo);
  await expect(remoteGit(folder, hub.tokenFor('outsider'), 'ls-remote', repo.cloneUrl)).rejects.toThrow('not found');
  await remoteGit(folder, token, 'clone', '-b', 'work', repo.cloneUrl, '.');
  expect(hub.writes()).toEqual([]);
  git(folder, 'commit', '--allow-empty', '-m', 'More');
  await expect(remoteGit(folder, hub.actionsToken(repo, { readOnly: true }), 'push')).rejects.toThrow('403');
  await remoteGit(folder, token, 'push', 'origin', 'work', 'work:refs/kept/work');
  expect(hub.writes()).toMatchObject([{ kind: 'git', login: 'github-actions[bot]' }]);
  expect(repo.pull(1).head.sha).toBe(git(folder, 'rev-parse', 'HEAD'));
  await expect(remoteGit(folder, token, 'push', 'origin', ':release/1')).rejects.toThrow('GH006');
  await expect(remoteGit(folder, token, 'push', 'origin', ':main')).rejects.toThrow('current branch');
  await expect(remoteGit(folder, token, 'push', 'origin', 'work:refs/pull/9/head')).rejects.toThrow('hidden ref');
  await remoteGit(folder, token, 'push', 'origin', ':work');
  expect(repo.issue(1).state).toBe('closed');
  expect(git(repo.gitDir, 'rev-parse', 'refs/pull/1/head')).toBe(git(repo.gitDir, 'rev-parse', 'refs/kept/work'));
  expect((await api.repos.listBranches(shop)).data).toMatchObject([{ protected: false }, { protected: true }]);
  expect((await api.repos.getBranch({ ...shop, branch: 'release/1' })).data.protected).toBe(true);
});

test('a fault can come before or after a request took effect', async () => {
  const { hub, repo, api } = await setUp();
  repo.openIssue();
  const stop = hub.intercept(() => ({ status: 403, headers: { 'retry-after': '3' }, body: { message: 'Slow down' } }));
  await expect(api.issues.createComment({ ...first, body: 'Refused' })).rejects.toThrow('Slow down');
  stop();
  hub.intercept(async (_, proceed) => {
    await proceed();
    return 'drop' as const;
  });
  await expect(api.issues.createComment({ ...first, body: 'Stored' })).rejects.toMatchObject({ status: 500 });
  expect(repo.commentsOf(1)).toMatchObject([{ body: 'Stored' }]);
  expect(hub.requests.map(({ status }) => status)).toEqual([403, 0]);
});

test('a real Probot accepts the webhooks, and refuses another secret', async () => {
  const { hub, repo } = await setUp();
  const seen: string[] = [];
  const middleware = await createNodeMiddleware((app) => app.onAny(({ name }) => void seen.push(name)), {
    probot: probotFor(hub),
  });
  const server = createServer((request, response) => void middleware(request, response)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/github/webhooks`;
  hub.deliverTo(url);
  repo.commit('work', { 'b.txt': 'b' });
  repo.comment(repo.openPull({ head: 'work' }).number, 'Hello');
  await hub.delivered();
  expect(seen).toEqual(['push', 'pull_request', 'issue_comment']);
  expect((await hub.deliver(url, 'push', repo.payload(), { secret: 'wrong' })).status).toBe(400);
});

test('closing reports an unknown route and an off-schema reply', async () => {
  const hub = await startFakeGitHub();
  const repo = hub.createRepository('acme/shop');
  repo.setCheck(repo.commit('main', {}), 'build', 'splendid');
  await client(hub).checks.listForRef({ ...shop, ref: 'main' });
  await fetch(`${hub.url}/emojis`);
  await expect(hub.close()).rejects.toThrow(/Off-schema 200 .*conclusion.*\nUnknown route: GET \/emojis/);
});

test('filling in boilerplate does not hide a wrong value', () => {
  const label = component('label');
  expect(violation(label, fill(label, { name: 'bug' }))).toBeUndefined();
  expect(violation(label, fill(label, { name: 7 }))).toBe('body/name must be string');
});
