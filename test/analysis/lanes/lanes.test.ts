import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findTeams, issuesInBranch } from '../../../src/analysis/lanes/change-team.js';
import { isRoutine, Lanes } from '../../../src/analysis/lanes/lanes.js';
import { scopeProblems, scopeTest } from '../../../src/analysis/lanes/scope.js';
import { configSchema } from '../../../src/platform/config/schema.js';
import type { Team } from '../../../src/platform/squad/team.js';

const team = (name: string, ...folders: string[]) => ({
  name: `${name}-team`,
  label: `team:${name}`,
  folders,
  workflow: '',
});
const settingsOf = (teams: Team[], shared: string[] = []) => ({
  teams,
  config: configSchema.parse({ lanes: { shared } }),
  problems: [],
  present: true,
});
const ui = team('ui', 'web', 'types');
const api = team('api', 'api', 'types');
const ops = team('ops', '.github/**');
const teams = [ui, api, ops];

describe('a scope', () => {
  it.each([
    ['packages/ui', 'packages/ui-kit/a', false],
    ['packages/ui', 'packages/UI/a', false],
    ['.\\packages\\ui\\', 'packages/ui/a', true],
    ['/packages//ui/', 'packages/ui/a', true],
    ['README.md', 'docs/README.md', false],
    ['packages/ui-*', 'packages/ui-kit/src/a', true],
    ['src/*.ts', 'src/deep/a.ts', false],
    ['**/*.{md,txt}', 'a.md', true],
    ['**/*.md', 'new\nline/a\nb.md', true],
    ['app/(shop)/**/*.ts', 'app/(shop)/a.ts', true],
    ['app/(shop)/**/*.ts', 'app/shop/a.ts', false],
    ['app/[id]', 'app/[id]/page.ts', true],
    ['app/[id]', 'app/i/page.ts', false],
    ['app/\\[id\\]/*.ts', 'app/[id]/page.ts', true],
    ['app/\\[id\\]/*.ts', 'app/i/page.ts', false],
    ['app\\[id]\\*.ts', 'app/[id]/page.ts', true],
    ['app/[id]/*.ts', 'app/d/page.ts', false],
    ['pages/[id].tsx', 'pages/i.tsx', false],
    ['app/[[lang]]/**', 'app/[[lang]]/a.ts', true],
    ['app/[id=uuid]/*.ts', 'app/[id=uuid]/a.ts', true],
    ['app/[x]/*.ts', 'app/[x]/a.ts', true],
    ['src/[a-c]/*.ts', 'src/b/a.ts', true],
    ['src/[ab]', 'src/b/a.ts', true],
    ['[Dd]ocs', 'docs/a.md', true],
    ['src/*.[ch]', 'src/a.h', true],
    ['src/[!_]*', 'src/a.ts', true],
    ['src/[!_]*', 'src/_a.ts', false],
    ['v[[:digit:]]', 'v1/a.ts', true],
    ['c++/*.h', 'c++/a.h', true],
    ['caf\u00e9', 'cafe\u0301/a', true],
    ['./', 'a', true],
    ['**', '.a/b', true],
    ['', 'a', false],
    ['!docs', 'src/a', false],
  ])('%j against %j is %s', (entry, path, expected) => {
    expect(scopeTest([entry])(path)).toBe(expected);
  });

  it('holds dot folders (actions/labeler#135)', () => {
    expect(['src/**', 'src/**/x'].map((entry) => scopeTest([entry])('src/.deploy/x'))).toEqual([true, true]);
  });

  it('leaves out what follows a !', () => {
    expect(['apps/a/x', 'apps/b/x'].filter(scopeTest(['apps', '!apps/b']))).toEqual(['apps/a/x']);
  });

  it('holds the files of a folder, however oddly that is named', () => {
    const names = fc.string({ unit: fc.constantFrom(...'a*?[]{}()|+@"$^,-é'.split('')), minLength: 1 });
    const property = fc.property(names, (name) => {
      const holds = scopeTest([`x/${name}`]);
      expect([holds(`x/${name}/file`), holds('y/file')]).toEqual([true, false]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('that matches no file is reported with the nearest folder', () => {
    const settings = settingsOf([team('a', 'packages/game-board', 'packages/web/**', 'apps', 'readme.md')]);
    const problems = scopeProblems(settings, ['packages/game-engine/a', 'apps/web/a', 'README.md']);
    expect(problems.map(({ message }) => message.split('nearest ')[1])).toEqual([
      'folder is "packages/game-engine"',
      'folder is "apps/web", which is in the lane of a-team already',
      'file is "README.md"',
    ]);
  });
});

describe('lanes', () => {
  const lanes = new Lanes(settingsOf(teams, ['api/openapi.yml', '.squad']));

  it('fault only paths that are in other lanes alone', () => {
    const files = ['web/a', 'types/a', 'api/openapi.yml', '.squad/decisions.md', 'README.md', 'api/a'];
    expect(lanes.judge([ui], files)).toEqual({
      violations: [{ path: 'api/a', owners: ['api-team'] }],
      unowned: ['README.md'],
    });
    expect(lanes.judge([ui, api], files).violations).toEqual([]);
    expect(lanes.judge([], files)).toEqual({ violations: [], unowned: ['README.md'] });
  });

  it("protect the rules, even from `shared`, unless the team's own scope covers them", () => {
    const rules = ['.squad/Workstreams.json', '.squad/streams.json', '.squad/cross-machine/config.json'];
    const files = [...rules, '.github/squad-tower.yml'];
    expect(lanes.judge([ui], files).violations).toEqual(files.map((path) => ({ path, owners: [] })));
    expect(lanes.judge([ops], files).violations.map(({ path }) => path)).toEqual(rules);
  });

  it('guess the lane with most files', () => {
    expect(lanes.guess(['web/a', 'api/a', 'api/b'])).toBe(api);
    expect(lanes.guess(['README.md'])).toBeUndefined();
  });

  it("count lock files and Squad's state as routine", () => {
    const routine = ['web/package-lock.json', 'Cargo.lock', '.squad/log/a.md'];
    expect([...routine, 'src/lock.ts', '.squad/streams.json'].filter(isRoutine)).toEqual(routine);
  });
});

describe("a change's team", () => {
  const labels = new Map([
    [1, ['team:api']],
    [2, ['team:ops']],
  ]);

  it.each([
    [{ branch: 'ui-team/issue-2-x', closes: [1], labels: ['team:ops', 'team:ui'] }, [ui, ops], { kind: 'label' }],
    [{ branch: 'ui-team/issue-2-x', closes: [9, 1], labels: ['bug'] }, [api], { kind: 'closes', issue: 1 }],
    [{ branch: 'ui-team/issue-2-x' }, [ops], { kind: 'branch-issue', issue: 2 }],
    [{ branch: 'UI-Team/issue-9-x' }, [ui], { kind: 'branch-prefix' }],
    [{ branch: 'api/x' }, [api], { kind: 'branch-prefix' }],
    [{ branch: 'squad/ui-team' }, [ui], { kind: 'branch-prefix' }],
    [{ branch: 'ui-teamwork/x' }, [], null],
  ])('for %j', (clues, expected, source) => {
    expect(findTeams(teams, clues, (issue) => labels.get(issue))).toEqual({ teams: expected, source });
  });

  it('ignores the case of labels (actions/stale#1)', () => {
    expect(findTeams(teams, { branch: 'x', labels: ['Team:UI'] }, () => undefined).teams).toEqual([ui]);
  });

  it.each([
    ['squad/12-slug', [12]],
    ['squad/2-3-board', [2, 3]],
    ['squad/7-3d-view', [7]],
    ['ui/issue-12', [12]],
    ['release/2-0', []],
    ['squad/2fa', []],
    ['squad/999-3-column-layout', [999]],
    ['squad/3-column-layout', [3]],
    ['codex/12-paths', [12]],
    ['12-add-login', [12]],
    ['feature/12_login', [12]],
    ['fix/12', [12]],
    ['copilot/fix-12', [12]],
    ['claude/issue-12-20260115-1030', [12]],
    ['claude/fix-issue-12-aB3', [12]],
    ['openhands-fix-issue-12-try2', [12]],
    ['Issue_12', [12]],
    ['issues/12', [12]],
    ['feature/#12-cart', [12]],
    ['me/GH-12/cart', [12]],
    ['agent/bugfix-12-cart', [12]],
    ['squad/ui-team/12-cart', [12]],
    ['squad/12-3-column-layout', [12]],
    ['squad/12-15-minute-timeout', [12]],
    ['12-404-page', [12]],
    ['12-bump-to-v2.0', [12]],
    ['12-ログイン', [12]],
    ['ui/3-column-layout', []],
    ['fix/404-page', []],
    ['2.5.1', []],
    ['8-0-stable', []],
    ['18-x', []],
    ['hotfix/1.2.3', []],
    ['release/12-hardening', []],
    ['node/20', []],
    ['2026-01-15-notes', []],
    ['me/20260115-notes', []],
    ['me/11-24-add_cart', []],
    ['001-first-spec', []],
    ['refactor/88', [88]],
    ['feature/2026-roadmap', []],
    ['devin/1767225600-cart', []],
    ['copilot/fix-12345678-aaaa-bbbb', []],
    ['me-patch-1', []],
    ['me/eng-12-cart', []],
    ['cve-2021-3156', []],
    ['claude/pr-12-20260115', []],
    ['dependabot/npm_and_yarn/issue-12-1.0.0', []],
    ['renovate/12-x', []],
    ['revert-14-squad/12-cart', []],
  ])('finds the issues in %s', (branch, issues) => {
    expect(issuesInBranch(branch)).toEqual(issues);
  });
});

it.each([
  ['squad/2026-01-15-cleanup', []],
  ['squad/12-2026-01-15-retro', [12]],
  ['squad/2026-login', [2026]],
])('reads no date in %s as issues', (branch, issues) => {
  expect(issuesInBranch(branch)).toEqual(issues);
});

it('finds a team by the prefix that `next` suggests for it', () => {
  const docs = { name: 'Web & Docs', label: 'team:front', folders: [], workflow: '' };
  expect(findTeams([docs], { branch: 'web-docs/menu' }, () => undefined).teams).toEqual([docs]);
});

it.each(['[id]', '[...slug]', '[[...slug]]', '[lang-code]'])('takes %s in a glob as a folder', (folder) => {
  expect(scopeTest([`app/${folder}/*.tsx`])(`app/${folder}/page.tsx`)).toBe(true);
});

it.each(['app*', 'ap?s', '*s', '{apps,libs}', 'app[sx]', '**/web'])(
  'the glob %s covers all in a folder that it fits',
  (glob) => {
    expect(['apps/web/a.ts', 'other/a.ts'].map(scopeTest([glob]))).toEqual([true, false]);
  },
);
