import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { initialise } from '../../../src/entrypoints/init/init.js';
import { WORKFLOW_FILE } from '../../../src/entrypoints/init/workflow.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

const root = fileURLToPath(new URL('../../..', import.meta.url));
const action = parse(readFileSync(join(root, 'action.yml'), 'utf8'));
const steps: { uses?: string; run?: string; env?: Record<string, string> }[] = action.runs.steps;
const nested = steps.flatMap(({ uses }) => uses ?? []);

it("puts no expression into a script's text, hands on every input, and pins what it uses", () => {
  expect(steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);
  for (const name of Object.keys(action.inputs)) {
    expect(steps.at(-1)?.env).toHaveProperty([`INPUT_${name.toUpperCase()}`], `\${{ inputs.${name} }}`);
  }
  expect(nested.filter((uses) => !/@[\da-f]{40}$/.test(uses))).toEqual([]);
});

const SECOND_USE = `      - id: answer
        uses: acme/tower@v1
        with: { command: respond, issue: 2, response: "\${{ github.event.answer }}" }
      - run: echo "answered at \${{ steps.answer.outputs.answer-url }}"
`;

it.skipIf(!process.env.ACT)('runs under act, in the workflow that init writes', async () => {
  const { hub, repo, propose } = await useShop();
  const pull = propose('ui-team/cart', { 'ui/cart.ts': 'a\n' });
  const request = repo.openIssue({ title: 'Export orders', labels: ['squad:cross-squad'] }).number;
  const { folder: cwd } = TestRepository.create(scratchFolder(), { 'ui/cart.ts': 'a\n' });
  await initialise(cwd, { action: 'acme/tower@v1' });
  writeFileSync(join(cwd, WORKFLOW_FILE), SECOND_USE, { flag: 'a' });

  const download = scratchFolder();
  for (const path of ['action.yml', 'package.json', 'package-lock.json', 'tsconfig.json', 'src', 'scripts']) {
    cpSync(join(root, path), join(download, path), { recursive: true });
  }
  // For the actions that fetch Node and restore a cache.
  const standIn = scratchFolder({ 'action.yml': 'runs: { using: composite, steps: [{ run: "true", shell: bash }] }' });
  const repositories = [`acme/tower@v1=${download}`, ...nested.map((uses) => `${uses}=${standIn}`)];
  // npm's own settings and cache let the install do without the network.
  const npm = JSON.parse((await execa('npm', ['config', 'list', '--json'])).stdout);
  const variables = {
    GITHUB_API_URL: hub.url,
    GITHUB_REPOSITORY: repo.fullName,
    npm_config_registry: npm.registry,
    npm_config_cache: npm.cache,
    npm_config_offline: 'true',
  };

  async function act(event: string, payload: object) {
    const HOME = scratchFolder({ 'event.json': JSON.stringify(payload) });
    const { all } = await execa(
      process.env.ACT ?? '',
      [
        event,
        ...'-P ubuntu-latest=-self-hosted --container-daemon-socket - --no-cache-server --action-offline-mode'.split(
          ' ',
        ),
        ...['--artifact-server-addr', '--cache-server-addr'].flatMap((flag) => [flag, '127.0.0.1']),
        '--eventpath',
        join(HOME, 'event.json'),
        '--secret',
        `GITHUB_TOKEN=${hub.actionsToken(repo)}`,
        ...repositories.flatMap((each) => ['--local-repository', each]),
        ...Object.entries(variables).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
      ],
      { cwd, all: true, extendEnv: false, env: { HOME, PATH: process.env.PATH, ACT_DISABLE_VERSION_CHECK: '1' } },
    );
    return all;
  }

  const answer = 'Run `npm test` with "$HOME" and $(pwd).\n\n- it\'s done';
  const log = await act('push', { answer });
  expect(log.match(/added \d+ packages/g)).toHaveLength(1);
  expect(log).toMatch(/answered at \S+#issuecomment-/);
  expect(repo.checkOf(pull)).toBeDefined();
  expect(repo.commentsOf(request).filter(({ body }) => body.includes(answer))).toHaveLength(1);

  // Only the job's condition is in question from here on.
  const workflow = readFileSync(join(cwd, WORKFLOW_FILE), 'utf8');
  writeFileSync(join(cwd, WORKFLOW_FILE), workflow.replace(/steps:[^]*/, 'steps: [{ run: echo started }]'));
  const comment = (body: string, label = 'bug') => ({ comment: { body }, issue: { labels: [{ name: label }] } });
  for (const [event, payload, starts] of [
    ['issue_comment', comment('Thanks!'), false],
    ['issue_comment', comment('/Tower help'), true],
    ['issue_comment', comment('Shipped.', 'squad:cross-squad'), true],
    ['status', { state: 'pending', context: 'build' }, false],
    ['status', { state: 'success', context: 'Squad Tower' }, false],
    ['status', { state: 'success', context: 'build' }, true],
  ] as const) {
    expect((await act(event, payload)).includes('started'), JSON.stringify(payload)).toBe(starts);
  }
});
