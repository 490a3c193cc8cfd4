import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { readOutputs, runnerFor } from '../../support/action.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

interface Definition {
  inputs: Record<string, { default?: string }>;
  outputs: Record<string, { value: string }>;
  runs: { steps: { id?: string; uses?: string; run?: string; shell?: string; env?: Record<string, string> }[] };
}

const root = fileURLToPath(new URL('../../..', import.meta.url));
const action: Definition = parse(readFileSync(join(root, 'action.yml'), 'utf8'));

/** Plays the runner. It skips the two `uses` steps, which fetch Node and restore a cache. */
async function runSteps(env: Record<string, string | undefined>, token: string, inputs: Record<string, string>) {
  const context: Record<string, string> = { 'github.token': token };
  const expand = (text: string) => text.replace(/\$\{\{ *(\S+) *\}\}/g, (_, name: string) => context[name] ?? '');
  for (const [name, input] of Object.entries(action.inputs)) {
    context[`inputs.${name}`] = inputs[name] ?? expand(input.default ?? '');
  }
  let log = '';
  for (const step of action.runs.steps) {
    if (!step.run) continue;
    const output = join(scratchFolder(), 'output');
    writeFileSync(output, '');
    const stepEnv = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value)]));
    const { stdout } = await execa('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', expand(step.run)], {
      cwd: env.GITHUB_WORKSPACE,
      extendEnv: false,
      env: { ...env, ...stepEnv, GITHUB_OUTPUT: output },
    });
    log += stdout;
    for (const [name, value] of Object.entries(readOutputs(output)))
      context[`steps.${step.id}.outputs.${name}`] = value;
  }
  const outputs = Object.fromEntries(Object.entries(action.outputs).map(([name, { value }]) => [name, expand(value)]));
  return { log, outputs, build: context['steps.build.outputs.folder'] ?? '' };
}

it("puts no expression into a script's text, and hands on every input", () => {
  const { steps } = action.runs;
  expect(steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);
  for (const name of Object.keys(action.inputs)) {
    expect(steps.at(-1)?.env).toHaveProperty([`INPUT_${name.toUpperCase()}`], `\${{ inputs.${name} }}`);
  }
});

it('installs, builds and runs by the steps of action.yml, and builds once for two uses', async () => {
  const { hub, repo, propose } = await useShop();
  const pull = propose('ui-team/cart', { 'ui/cart.ts': 'a\n' });
  const request = repo.openIssue({ title: 'Export orders', labels: ['squad:cross-squad'] }).number;
  const download = scratchFolder();
  for (const path of ['package.json', 'package-lock.json', 'tsconfig.json', 'src', 'scripts']) {
    cpSync(join(root, path), join(download, path), { recursive: true });
  }
  // npm's own settings and cache let the install do without the network.
  const npmSettings = Object.entries(process.env).filter(([name]) =>
    /^(HOME|NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_(registry|cache|userconfig))$/i.test(name),
  );
  const runner = runnerFor(hub, repo);
  const env = {
    ...runner.env,
    ...Object.fromEntries(npmSettings),
    GITHUB_ACTION_PATH: download,
    SQUAD_TOWER_CACHE: scratchFolder(),
  };

  const first = await runSteps(env, hub.actionsToken(repo), {});
  expect(first.log).toMatch(/added \d+ packages/);
  expect(existsSync(join(first.build, 'node_modules/vitest'))).toBe(false);
  expect(first.outputs.writes).toBe(String(hub.writes().length));
  expect(repo.checkOf(pull)).toBeDefined();
  expect(runner.summary()).toContain('| done |');

  const response = 'Run `npm test` with "$HOME" and $(pwd).\n\n- it\'s done';
  const second = await runSteps(env, hub.actionsToken(repo), { command: 'respond', issue: String(request), response });
  expect(second.log).not.toMatch(/added \d+ packages/);
  expect(second.outputs['answer-url']).toContain('#issuecomment-');
  expect(repo.commentsOf(request).filter(({ body }) => body.includes(response))).toHaveLength(1);
});
