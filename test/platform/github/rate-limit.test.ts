import { expect, test } from 'vitest';
import { rateLimitIn } from '../../../src/platform/github/errors.js';
import { exchangeCode } from '../../../src/platform/github/new-app.js';
import { runAction } from '../../support/action.js';
import { appEnvironment, eventually, startApp } from '../../support/app.js';
import { tower } from '../../support/cli.js';
import type { Reply } from '../../support/github/index.js';
import { useShop } from '../../support/shop.js';

const CAUSE_AND_REMEDY = /rate limit was reached: try again after \d{4}-/;
const TOO_MANY: Reply = { status: 429, headers: { 'retry-after': '600' }, body: { message: 'Too Many Requests' } };
const SECONDARY = 'You have exceeded a secondary rate limit.';

function secondsToWait(status: number, headers: object, message = '') {
  const limit = rateLimitIn(Object.assign(new Error(message), { response: { status, headers } }));
  return limit && (limit.retryAt.getTime() - Date.now()) / 1000;
}

test('the wait comes from the reply, and is a minute where that names none', () => {
  const inAnHour = new Date(Date.now() + 3_600_000);
  const usedUp = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(inAnHour.getTime() / 1000) };
  expect(secondsToWait(403, { ...usedUp, 'retry-after': '30' })).toBeCloseTo(30, -1);
  expect(secondsToWait(403, usedUp)).toBeCloseTo(3600, -1);
  expect(secondsToWait(429, { 'retry-after': inAnHour.toUTCString() })).toBeCloseTo(3600, -1);
  expect(secondsToWait(429, { 'retry-after': 'soon' })).toBeCloseTo(60, -1);
  expect(secondsToWait(429, { 'x-ratelimit-remaining': '0' })).toBeCloseTo(60, -1);
  expect(secondsToWait(403, {}, SECONDARY)).toBeCloseTo(60, -1);
  expect(secondsToWait(403, {}, 'Resource not accessible by integration')).toBeUndefined();
});

test.each<[string, RegExp, Reply]>([
  ['the API', /\/pulls$/, TOO_MANY],
  ['the API, as a 403', /\/pulls$/, { status: 403, body: { message: SECONDARY } }],
  ["git's first request", /info\/refs$/, TOO_MANY],
  ["git's transfer", /upload-pack$/, TOO_MANY],
  ['git, as a 403', /info\/refs$/, { status: 403, headers: { 'content-type': 'text/plain' }, body: SECONDARY }],
])('a limit on %s is named', async (_, where, reply) => {
  const { hub, run } = await useShop();
  hub.intercept(({ path }) => (where.test(path) ? reply : undefined));
  await expect(run()).rejects.toThrow(CAUSE_AND_REMEDY);
});

test('the command and the Action name a limit that comes after the checks', async () => {
  const { hub, repo, propose } = await useShop();
  propose('ui-team/x', { 'ui/x': 'x' });
  hub.intercept(({ path }) => (path.endsWith('/events') ? TOO_MANY : undefined));
  const env = { GITHUB_API_URL: hub.url, GH_TOKEN: hub.installationToken() };
  expect((await tower(['reconcile', '--repo', 'acme/shop'], { env })).stderr).toMatch(CAUSE_AND_REMEDY);
  repo.commit('ui-team/x', { 'ui/x': 'y' });
  expect((await runAction(hub, repo)).stdout).toMatch(CAUSE_AND_REMEDY);
  expect(repo.checkOf(1)?.conclusion).toBe('success');
});

test("the Action's sweep names a limit", async () => {
  const { hub, repo, propose } = await useShop();
  repo.mergePull(propose('squad/1-landed', { a: 'a' }), 'squash');
  hub.intercept(({ path }) => (path.endsWith('/pulls') ? TOO_MANY : undefined));
  expect((await runAction(hub, repo, { inputs: { command: 'sweep' } })).stdout).toMatch(CAUSE_AND_REMEDY);
});

test("the App, doctor and setup name a limit on the App's own calls", async () => {
  const { hub } = await useShop();
  hub.intercept(() => TOO_MANY);
  const app = await startApp(hub);
  await eventually(() => expect(JSON.stringify(app.logs)).toMatch(CAUSE_AND_REMEDY));
  const { stdout } = await tower(['doctor', '--json'], { env: appEnvironment(hub) });
  expect(stdout).toMatch(CAUSE_AND_REMEDY);
  await expect(exchangeCode(hub.url, 'code')).rejects.toThrow(CAUSE_AND_REMEDY);
});
