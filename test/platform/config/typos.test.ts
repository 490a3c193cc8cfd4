import { expect, it } from 'vitest';
import { wordsOf } from '../../../src/analysis/routing/terms.js';
import { exemptions } from '../../../src/features/sweep/scope.js';
import { loadSettings } from '../../../src/platform/config/settings.js';
import { leadOf, readRoster } from '../../../src/platform/squad/roster.js';

const filesOf = (files: Record<string, string>) => ({ read: async (path: string) => files[path] });
const configured = (text: string) => loadSettings(filesOf({ '.github/squad-tower.yml': text }));
const teamFile = (team: object) => filesOf({ '.squad/workstreams.json': JSON.stringify({ workstreams: [team] }) });

it.each([
  ['```yaml\nlanes:\n  mode: advisory\n```\n', 1, /backticks/],
  ['lanes:\n\u00a0\u00a0mode: advisory\n', 2, /no-break spaces/],
  ['lanes:\n  mode:\u00a0advisory\n', 2, /no-break spaces/],
  ['lanes:\n  shared: ["*"]\n', 2, /no path is ever out of lane/],
])('names the typo in %j', async (text, line, message) => {
  expect((await configured(text)).problems[0]).toMatchObject({ line, message: expect.stringMatching(message) });
});

it("warns of Squad's workflow in capitals", async () => {
  const { problems } = await loadSettings(teamFile({ name: 'ui', labelFilter: 'team:ui', workflow: 'DIRECT' }));
  expect(problems).toMatchObject([{ severity: 'warning', message: expect.stringContaining('as "direct"') }]);
});

it("keeps from a sweep what a glob fits across slashes, and a team's branch under its label", async () => {
  const ground = { defaultBranch: 'main', federation: { branches: [], unsure: false }, checkedOut: [] };
  const byGlob = exemptions({ ...ground, settings: await configured('sweep:\n  keep: ["*-wip"]\n') });
  expect(['squad/a/b-wip', 'squad/a/b'].map(byGlob)).toEqual(['sweep.keep lists *-wip', undefined]);
  const settings = await loadSettings(teamFile({ name: 'Front end', labelFilter: 'team:ui' }));
  expect(exemptions({ ...ground, settings })('squad/ui')).toMatch(/permanent branch/);
});

it.each([
  'branch branches',
  'status statuses',
  'cookie cookies',
  'query queries',
  'cache caches',
  'key keys',
  'try tries',
  'api apis',
  'wiki wikis',
  'box boxes',
])('routes %s alike', (words) => {
  const [one, many] = wordsOf(words);
  expect(many?.key).toBe(one?.key);
});

it('takes the Tech Lead for the lead, below a Lead Designer', async () => {
  const roster = '## Members\n\n| Name | Role |\n|---|---|\n| Hue | Lead Designer |\n| Keel | Tech Lead |\n';
  expect(leadOf((await readRoster(filesOf({ '.squad/team.md': roster }))).members)?.name).toBe('Keel');
});

it('takes a Lead Software Engineer before a QA Lead', async () => {
  const roster = '## Members\n\n| Name | Role |\n|---|---|\n| Hue | QA Lead |\n| Keel | Lead Software Engineer |\n';
  expect(leadOf((await readRoster(filesOf({ '.squad/team.md': roster }))).members)?.name).toBe('Keel');
});

it('still names the fault beside a no-break space that does no harm', async () => {
  const { problems } = await configured('lanes:\n  shared: ["a\n    \u00a0b"]\n  mod: advisory\n');
  expect(problems.at(-1)?.message).toContain('lanes.mod');
});
