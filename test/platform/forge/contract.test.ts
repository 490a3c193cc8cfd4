import { describe, expect, it } from 'vitest';
import { forgeNamed } from '../../../src/engine/open-forge.js';
import type { Effect, PushEffect } from '../../../src/platform/forge/effects.js';
import type { Forge } from '../../../src/platform/forge/forge.js';
import { parseReference } from '../../../src/platform/forge/references.js';
import { writeMarker } from '../../../src/util/text/marker.js';
import { useFakeAzure } from '../../support/azure/index.js';
import { identity } from '../../support/azure/world.js';
import { useFakeGitHub } from '../../support/github/use.js';

const FILES = { '.squad/team.md': '# Team\n', 'a.txt': 'a\n' };
const TEXT = `${writeMarker('request', { id: 'x' })}\n\n> Is \`Map<string, "a">\` &amp; <b>this</b> kept?`;

/** Each has one pull request from `cart`, with the writer's request for changes and a failed check `ci`. */
const FORGES = {
  async GitHub() {
    const hub = await useFakeGitHub();
    const repo = hub.createRepository('acme/shop', {
      files: FILES,
      collaborators: { maintainer: 'admin', writer: 'write' },
    });
    const sha = repo.commit('cart', { 'a.txt': 'b\n' });
    const { number } = repo.openPull({ head: 'cart' });
    repo.review(number, 'writer', 'CHANGES_REQUESTED');
    repo.review(number, 'outsider', 'COMMENTED');
    repo.setStatus(sha, 'ci', 'failure');
    const open = (token: string, name = 'acme/shop') =>
      forgeNamed({ GITHUB_API_URL: hub.url, GITHUB_TOKEN: token }, name);
    return { sha, open, missing: 'acme/none', person: hub.tokenFor('maintainer'), ci: hub.actionsToken(repo) };
  },
  async 'Azure DevOps'() {
    const { world, url, envOf } = await useFakeAzure(FILES);
    const reviewers = [
      { ...identity('writer'), vote: -5 },
      { ...identity('outsider'), vote: 0 },
    ];
    const { heads, statuses } = world.propose('cart', { 'a.txt': 'b\n' }, { reviewers });
    statuses.push({ id: 1, state: 'failed', context: { name: 'ci' } });
    const open = (login: string, name = url) =>
      forgeNamed({ ...envOf(login), ...(login === 'bad' && { AZURE_DEVOPS_EXT_PAT: login }) }, name);
    return { sha: heads[0] ?? '', open, missing: `${url}s`, person: 'maintainer', ci: 'Build\\4c1d0a52' };
  },
};

async function write(forge: Forge, ...effects: Exclude<Effect, PushEffect>[]) {
  for (const effect of effects) await forge.writes.make(effect);
  return forge.fresh();
}

describe.each(Object.entries(FORGES))('%s', (_, start) => {
  it('knows by when a head had been pushed', async () => {
    const { open, person } = await start();
    const { changes } = await open(person);
    const [pull] = await changes.open();
    expect(await changes.hadHeadAt(pull, '2001-01-01T00:00:00Z')).toBe(false);
    expect(await changes.hadHeadAt(pull, '2101-01-01T00:00:00Z')).toBe(true);
  });

  it('tells of the repository, its files and its people, and never reads a failure as none', async () => {
    const { open, person, ci, missing } = await start();
    const forge = await open(person);
    expect(await forge.repository()).toMatchObject({ defaultBranch: 'main', archived: false, hasIssues: true });
    expect(await forge.files.foldersIn('')).toEqual(['.squad']);
    expect([await forge.files.namesIn('.squad'), await forge.files.namesIn('none')]).toEqual([['team.md'], []]);
    expect([await forge.files.read('a.txt', 9), await forge.files.read('none', 9)]).toEqual(['a\n', undefined]);
    expect([await forge.people.canWrite('writer'), await forge.people.canWrite('outsider')]).toEqual([true, false]);
    expect([await forge.people.ownLogin(), await (await open(ci)).people.ownLogin()]).toEqual([
      'maintainer',
      undefined,
    ]);
    expect([await forge.issues.get(77), await forge.changes.get(77)]).toEqual([undefined, undefined]);
    await expect((await open(person, missing)).repository()).rejects.toMatchObject({ refusal: 'missing' });
    await expect((await open('bad')).changes.open()).rejects.toThrow('refused the token');
  });

  it('keeps an issue’s text, labels and history, apart from the pull request', async () => {
    const { open, person } = await start();
    let forge = await write(await open(person), { kind: 'create-issue', title: 'Ask', body: TEXT, labels: ['a:1'] });
    const items = await forge.issues.open();
    expect(new Set(items.map(({ number }) => number)).size).toBe(2);
    const issue = items.find(({ isPull }) => !isPull)!;
    const { number } = issue;
    expect(issue).toMatchObject({ title: 'Ask', body: TEXT, labels: ['a:1'], author: { login: 'maintainer' } });
    expect(parseReference(issue.url, '')).toEqual({ repository: (await forge.repository()).fullName, number });

    forge = await write(
      forge,
      { kind: 'add-label', number, label: 'b:2' },
      { kind: 'remove-label', number, label: 'a:1' },
      { kind: 'edit-issue', number, body: 'New' },
      { kind: 'close-issue', number, reason: 'not_planned' },
    );
    expect(await forge.issues.get(number)).toMatchObject({
      body: 'New',
      labels: ['b:2'],
      state: 'closed',
      stateReason: 'not_planned',
    });
    const events = (await forge.issues.events(issue)).map(
      ({ kind, label, actor }) => `${actor.login} ${kind} ${label}`,
    );
    expect(events).toEqual(
      ['labeled a:1', 'labeled b:2', 'unlabeled a:1', 'closed null'].map((it) => `maintainer ${it}`),
    );
    const listed = [];
    for await (const each of forge.issues.list({ state: 'closed', label: 'b:2' })) listed.push(each.number);
    expect(listed).toEqual([number]);
    expect((await forge.issues.open()).map(({ isPull }) => isPull)).toEqual([true]);
  });

  it('posts, edits and deletes comments on each kind of item', async () => {
    const { open, ci } = await start();
    const forge = await write(await open(ci), { kind: 'create-issue', title: 'Ask', body: '', labels: [] });
    for (const item of await forge.issues.open()) {
      const { number } = item;
      const posted = await write(
        forge,
        { kind: 'comment', number, body: 'one' },
        { kind: 'comment', number, body: 'two' },
      );
      const [first, second] = await posted.issues.comments(item);
      expect(await forge.people.speaksForUs(first!.author)).toBe(true);
      const edited = await write(
        forge,
        { kind: 'edit-comment', number, commentId: first!.id, body: TEXT },
        { kind: 'delete-comment', number, commentId: second!.id },
      );
      expect((await edited.issues.comments(item)).map(({ body }) => body)).toEqual([TEXT]);
    }
  });

  it('gives a pull request’s verdicts, labels and checks, ours apart from the others', async () => {
    const { open, ci, sha } = await start();
    const before = await open(ci);
    const pull = (await before.changes.open())[0]!;
    const { number } = pull;
    expect(pull).toMatchObject({ head: { ref: 'cart', sha }, baseRef: 'main', fromFork: false, draft: false });
    expect(await before.changes.ownCheck(sha)).toBeUndefined();
    const { changes } = await write(
      before,
      {
        kind: 'check',
        sha,
        pulls: [number],
        externalId: 'a&b',
        verdict: 'neutral',
        title: 'T',
        summary: 'S',
        annotations: [],
      },
      { kind: 'add-label', number, label: 'a:1' },
      { kind: 'add-label', number, label: 'b:2' },
      { kind: 'remove-label', number, label: 'a:1' },
    );
    expect(await changes.ownCheck(sha)).toEqual({ verdict: 'neutral', externalId: 'a&b' });
    expect(await changes.otherChecks(sha)).toEqual([{ name: 'ci', state: 'failed' }]);
    expect(await changes.reviews(pull)).toMatchObject([{ author: { login: 'writer' }, state: 'changes-requested' }]);
    expect((await changes.get(number))?.labels).toEqual(['b:2']);
    expect([await changes.closedFrom('cart'), await changes.mergedInto('main', pull.createdAt)]).toEqual([[], []]);
    expect(await changes.isKeptByRules('cart')).toBe(false);
  });
});
