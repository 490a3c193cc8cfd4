import { expect, test } from 'vitest';
import { CREW_FILES, table } from '../../analysis/routing/fixtures.js';
import { tower } from '../../support/cli.js';
import { scratchFolder } from '../../support/scratch.js';

test('route follows a Routing: line, unless --hint is given', async () => {
  const options = { cwd: scratchFolder(CREW_FILES), input: 'The API is down\nRouting: quartz\n' };
  const [json, text] = await Promise.all([
    tower(['route', '--json'], options),
    tower(['route', '--hint', 'frontend'], options),
  ]);
  expect(JSON.parse(json.stdout)).toEqual({ team: null, member: 'Quartz', reasons: [expect.stringContaining('hint')] });
  expect(text.stdout).toContain('Member: Blue Jay');
});

test('route answers without a roster', async () => {
  const { stdout, exitCode } = await tower(['route', '--json'], { input: 'Forms' });
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    team: null,
    member: null,
    reasons: [expect.stringContaining('team.md is missing')],
  });
});

test('route refuses empty input', async () => {
  expect(await tower(['route'])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('no text to route') });
});

test('validate warns of a route to nobody', async () => {
  const cwd = scratchFolder({ ...CREW_FILES, '.squad/routing.md': table('Task|Agent', 'Forms|Flnt') });
  expect(await tower(['validate'], { cwd })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('routing.md:3'),
  });
});
