import { expect, test } from 'vitest';
import { mayAct } from '../../../src/analysis/people/may-act.js';
import { configSchema } from '../../../src/platform/config/schema.js';
import { useShop } from '../../support/shop.js';

const people = { canWrite: async (login: string) => login === 'writer' };
const trusted = ['Copilot', 'Claude[bot]', 'devin'];

test.each([
  ['writer', false, {}, 'request work override land'],
  ['claude[bot]', true, {}, ''],
  ['claude[bot]', true, { trusted }, 'request work'],
  ['copilot-swe-agent[bot]', true, { trusted }, 'request work'],
  ['Copilot', true, { trusted: ['copilot-swe-agent[bot]'], mayOverride: true }, 'request work override'],
  ['Copilot', true, { trusted, mayLand: true }, 'request work land'],
  ['other[bot]', true, { trusted, mayOverride: true, mayLand: true }, ''],
  ['devin', false, { trusted }, ''],
])('%s (a bot: %s) under %j may: %s', async (login, isBot, agents, expected) => {
  const config = configSchema.parse({ agents });
  const allowed = [];
  for (const act of ['request', 'work', 'override', 'land'] as const) {
    if (await mayAct(people, config, { login, isBot }, act)) allowed.push(act);
  }
  expect(allowed.join(' ')).toBe(expected);
});

test.each(['none', 404] as const)(
  "a trusted agent files requests, and overrides only if allowed (GitHub's answer: %s)",
  async (answer) => {
    const settings = (more = '') => ({
      '.github/squad-tower.yml': `agents:\n  trusted: [Copilot, 'claude[bot]']\n${more}`,
    });
    const { hub, repo, run, propose, asAction } = await useShop({
      ...settings(),
      '.squad/team.md': '## Members\n\n| Name | Role |\n|---|---|\n| Keel | Lead |\n',
    });
    hub.setBotPermission(answer);
    const labels = ['squad:cross-squad'];
    const requests = ['Copilot', 'claude[bot]', 'other[bot]'].map(
      (author) => repo.openIssue({ author, labels }).number,
    );
    const outsiders = repo.openIssue({ author: 'outsider' }).number;
    repo.addLabel(outsiders, 'squad:cross-squad', 'claude[bot]');
    const task = repo.openIssue({ author: 'claude[bot]', body: 'Fix `ui/cart.ts`' }).number;
    const pull = propose('ui-team/a', { 'server/orders.ts': 'x' });
    repo.addLabel(pull, 'tower:override', 'claude[bot]');
    await run({ connection: asAction });
    expect([...requests, outsiders].map((number) => repo.labelsOf(number).includes('squad:keel'))).toEqual([
      true,
      true,
      false,
      false,
    ]);
    expect(repo.labelsOf(task)).toContain('team:ui');
    expect(repo.checkOf(pull)).toMatchObject({
      conclusion: 'failure',
      output: { summary: expect.stringContaining('agents.mayOverride') },
    });
    repo.commit('main', settings('  mayOverride: true\n'));
    await run({ connection: asAction });
    expect(repo.checkOf(pull)?.conclusion).toBe('success');
  },
);
