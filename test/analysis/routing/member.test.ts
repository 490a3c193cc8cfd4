import { expect, test } from 'vitest';
import { routeToMember } from '../../../src/analysis/routing/member.js';
import { CREW_FILES, crewOf, table } from './fixtures.js';

test.each([
  ['The ui flickers', 'Blue Jay'],
  ['Fix build specification', 'Onyx'],
  ['The state of a thing', 'Onyx'],
  ['One QUERY is slow', 'Flint'],
  ['Port it to C++', 'Flint'],
  ['Plan C', 'Onyx'],
  ['Raise page coverage', 'Quartz'],
  ['Flaky tests in `src/api/user.ts`.', 'Flint'],
  ['See src\\api\\views\\list.ts', 'Blue Jay'],
  ['See https://github.com/acme/shop/blob/main/src/api/views/list.ts#L3', 'Blue Jay'],
  ['See src/apiary/bee.ts', 'Onyx'],
  ['See web/main.css', 'Blue Jay'],
  ['See tools/x.sh', 'Quartz'],
  ['Logging of transcripts', 'Onyx'],
])('"%s" goes to %s', async (text, name) => {
  expect(routeToMember(await crewOf(CREW_FILES), { text }).member?.name).toBe(name);
});

test.each([
  ['BLUE JAY', 'Blue Jay', 'names Blue Jay'],
  ['squad:blue-jay', 'Blue Jay', 'names Blue Jay'],
  ['frontend', 'Blue Jay', 'names Blue Jay'],
  ['lead', 'Onyx', 'names Onyx'],
  ['test lead', 'Quartz', 'names Quartz'],
  ['scribe', 'Flint', 'takes no requests'],
  ['end', 'Flint', 'names no one'],
])('the hint "%s" sends an API request to %s', async (hint, name, reason) => {
  const { member, reasons } = routeToMember(await crewOf(CREW_FILES), { text: 'The API is down', hint });
  expect(member?.name).toBe(name);
  expect(reasons[0]).toContain(reason);
});

test.each(['Scribe', 'Ralph', 'Rai', 'Fact Checker', '翡翠'])('%s is listed but gets nothing', async (name) => {
  const crew = await crewOf({
    '.squad/team.md': table('Name|Role', `${name}|Lead`),
    '.squad/routing.md': table('Task|Agent', `Forms|${name}`),
  });
  expect(crew.members).toMatchObject([{ name }]);
  expect(routeToMember(crew, { text: 'Forms', hint: name }).member).toBeNull();
});

test.each([
  ['ログイン画面が表示されない', 'Blue Jay'],
  ['データベースの接続が遅い', 'Flint'],
  ['これは何のためですか', 'Onyx'],
  ['今朝からapp/(shop)/[id]/page.tsが遅い', 'Quartz'],
  ['See app/(shop)/i/page.ts', 'Onyx'],
])('"%s" goes to %s, by words without spaces and folders in brackets', async (text, name) => {
  const routes = ['ログイン画面、ボタンの色|Blue Jay', 'データベース|Flint', '`app/(shop)/[id]/*.ts`|Quartz'];
  const crew = await crewOf({ ...CREW_FILES, '.squad/routing.md': table('Work Type|Route To', ...routes) });
  expect(routeToMember(crew, { text }).member?.name).toBe(name);
});
