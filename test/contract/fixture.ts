import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { tower } from '../support/cli.js';
import { useFakeGitHub } from '../support/github/use.js';
import { type Edits, gitEnvironment, lines } from '../support/repository.js';
import { scratchFolder } from '../support/scratch.js';
import { expectAsReleased } from './contract.js';

const json = JSON.stringify;
/** A fixed date gives fixed commit ids, which stored markers and refs name. */
export const date = '2024-01-01T00:00:00Z';
const collaborators = { maintainer: 'admin', writer: 'write' } as const;

function squadFiles(name: string) {
  return {
    '.squad/team.md': '## Members\n\n| Name | Role |\n|---|---|\n| Keel | Lead |\n| Mast | Backend |\n',
    '.squad/routing.md': '| Work Type | Route To | Examples |\n|---|---|---|\n| Orders | Mast | invoices |\n',
    '.squad/decisions.md': '# Decisions\n\n### 2024-01-01: Use PostgreSQL\n**By:** Keel\nOrders need transactions.\n',
    '.squad/manifest.json': json({
      name,
      description: `The ${name}`,
      capabilities: ['orders'],
      contact: { repo: `acme/${name}` },
      accepts: ['issues'],
    }),
  };
}

const SHOP = {
  ...squadFiles('shop'),
  '.squad/workstreams.json': json({
    workstreams: [
      { name: 'ui', labelFilter: 'team:ui', folderScope: ['ui'], description: 'Pages' },
      { name: 'api', labelFilter: 'team:api', folderScope: ['server'], workflow: 'careful' },
    ],
  }),
  '.squad/cross-machine/config.json': json({ enabled: true, command_whitelist_patterns: ['echo *'] }),
  '.gitattributes': '.squad/decisions.md merge=union\n',
  'ui/cart.ts': lines(30),
  'server/orders.ts': lines(30),
  'shared/types.ts': lines(30),
};

/** `acme/shop` and `acme/infra` on a fake GitHub, with no work yet. */
export async function useSquads(files: Edits = {}) {
  const hub = await useFakeGitHub();
  function create(name: string, edits: Edits) {
    const repository = hub.createRepository(`acme/${name}`, { collaborators, empty: true });
    repository.commit('main', edits, { date });
    return repository;
  }
  const shop = create('shop', { ...SHOP, ...files });
  const infra = create('infra', {
    ...squadFiles('infra'),
    '.squad/upstream.json': json({ upstreams: [{ name: 'shop', type: 'git', source: shop.cloneUrl }] }),
    '.squad/skills/review/SKILL.md': '---\ndescription: Review a chart\n---\n',
    'package.json': json({ dependencies: { express: '5' } }),
  });
  const token = hub.tokenFor();
  const state = scratchFolder();
  const gitAlone = { SQUAD_TOWER_CACHE: scratchFolder(), SQUAD_TOWER_STATE: state, GITHUB_API_URL: hub.url };
  const withToken = { ...gitAlone, GITHUB_TOKEN: token };

  async function clone(source: string) {
    const folder = scratchFolder();
    const header = `http.extraHeader=Authorization: Basic ${btoa(`x-access-token:${token}`)}`;
    await execa('git', ['clone', '-q', '-c', header, source, folder], { env: gitEnvironment, extendEnv: false });
    return folder;
  }
  return { hub, shop, infra, state, gitAlone, withToken, clone };
}

/** The shop with conflicts, an overlap, a path out of lane, landed and stale branches, and a backlog. */
export async function useBusyShop(files: Edits = {}) {
  const squads = await useSquads(files);
  const { shop } = squads;
  function propose(head: string, edits: Edits, details = {}) {
    shop.commit(head, edits, { date });
    return shop.openPull({ head, title: head, labels: [`team:${head.split('/')[0]}`], ...details }).number;
  }
  const decided = (title: string) => `${SHOP['.squad/decisions.md']}\n### ${title}\n`;
  propose('ui/cart', { 'ui/cart.ts': lines(30, { 1: 'cart' }), 'shared/types.ts': lines(30, { 1: 'cart' }) });
  propose('ui/price', { 'ui/cart.ts': lines(30, { 1: 'price' }), '.squad/decisions.md': decided('Price') });
  propose('api/orders', { 'shared/types.ts': lines(30, { 30: 'orders' }), 'ui/button.ts': 'button\n' });
  propose('api/tax', { 'server/orders.ts': lines(30, { 5: 'tax' }), '.squad/decisions.md': decided('Tax') });
  shop.commit('squad/landed', { 'server/done.ts': 'done\n' }, { date });
  shop.commit('squad/stale', { 'server/old.ts': 'old\n' }, { date });
  shop.commit('main', { 'server/done.ts': 'done\n', 'server/orders.ts': lines(30, { 5: 'main' }) }, { date });
  shop.openIssue({ title: 'Refunds', labels: ['team:api'], body: 'In `server/orders.ts`.' });
  shop.openIssue({ title: 'Refund button', labels: ['team:ui'], body: 'Depends on #5' });
  shop.openIssue({ title: 'Empty cart', body: 'In `ui/cart.ts`.' });
  shop.openIssue({ title: 'Search', labels: ['team:ui'], assignees: ['writer'], createdAt: date });
  return squads;
}

/** Stands in for Copilot CLI. `asked` gives all the prompts so far. */
export function fixedAgent() {
  const path = join(scratchFolder(), 'agent');
  writeFileSync(path, '#!/bin/sh\ncat >> "$0.log"\necho It is north.\n', { mode: 0o755 });
  const asked = () => (existsSync(`${path}.log`) ? readFileSync(`${path}.log`, 'utf8') : '');
  return { env: { SQUAD_TOWER_AGENT: path }, asked };
}

/** Gives a function that runs a command line with `--json`, and compares its exit code and output with the release's. */
export function commandsIn(file: string, cwd: string, env: Record<string, string>) {
  return async (line: string, { input = '', as = line } = {}) => {
    const args = line.replace(/( -- |$)/, ' --json$1').split(' ');
    const { exitCode, stdout, stderr } = await tower(args, { cwd, env, input });
    if (!stdout) throw new Error(`"${line}" printed nothing, and exited with ${exitCode}: ${stderr}`);
    const output = JSON.parse(stdout);
    // What `doctor` finds about Copilot CLI depends on the machine.
    if (args[0] === 'doctor')
      output.results = output.results.filter((each: { subject: string }) => each.subject !== 'copilot');
    expectAsReleased(file, as, { exitCode, output });
    return output;
  };
}
