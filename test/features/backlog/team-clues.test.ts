import { expect, test } from 'vitest';
import { FileIndex, namedPaths } from '../../../src/features/backlog/evidence.js';
import { ClueFinder, soleTeam, strayKeywords } from '../../../src/features/backlog/team-clues.js';
import { configSchema } from '../../../src/platform/config/schema.js';

const index = new FileIndex(
  [
    'README.md',
    'build/run.sh',
    'server/a.ts',
    'server/index.ts',
    'server/my_file.ts',
    'server/types.ts',
    'server/db/util.ts',
    'server/http/util.ts',
    'ui/index.ts',
    'ui/cart.ts',
    'ui/(shop)/[id]/page.tsx',
    'ui/café menu.ts',
  ],
  'acme/shop',
);
const settings = {
  teams: [
    { name: 'ui', label: 'team:ui', folders: ['ui'], workflow: 'direct' },
    { name: 'api', label: 'team:api', folders: ['server', 'build'], workflow: 'direct' },
  ],
  config: configSchema.parse({
    lanes: { shared: ['server/types.ts'] },
    triage: {
      keywords: {
        UI: ['css', 'c++', 'ログイン画面', '登录', '화면', 'หน้าจอ'],
        api: ['rate limit', 'ログ'],
        apl: ['stray'],
      },
    },
  }),
  problems: [],
  present: true,
};

test.each([
  ['See server/a.ts.', 'api'],
  ['ログイン画面が表示されない', 'ui'],
  ['ログが出ない', 'api'],
  ['このＣＳＳが崩れる', 'ui'],
  ['用户无法登录系统', 'ui'],
  ['화면이 깨집니다', 'ui'],
  ['หน้าจอไม่แสดงผล', 'ui'],
  ['昨日からserver/a.tsが遅い', 'api'],
  ['(`server/a.ts:12`), **please**', 'api'],
  ['_server/a.ts_', 'api'],
  ['server\\a.ts', 'api'],
  ['server/my\\_file.ts', 'api'],
  ['[here](./server/a.ts#L3)', 'api'],
  ['https://github.com/acme/shop/blob/fix/x/server/a.ts#L3', 'api'],
  ['at run (C:\\work\\shop\\server\\a.ts:3:1)', 'api'],
  ['--- a/server/a.ts', 'api'],
  ['Tidy server/', 'api'],
  ['Tidy `server`', 'api'],
  ['Tidy server/db, then README.md', 'api'],
  ['util.ts is slow', 'api'],
  ['The Rate\nlimit', 'api'],
  ['cart.ts and server/types.ts', 'ui'],
  ['ui/(shop)/[id]/page.tsx!', 'ui'],
  ['`ui/café menu.ts`', 'ui'],
  ['In C++, too', 'ui'],
  ['Fix build specification', undefined],
  ['The server is slow', undefined],
  ['GET /server fails', undefined],
  ['index.ts is long', undefined],
  ['server/missing.ts', undefined],
  ['server/a.tsx', undefined],
  ['server/a.ts and ui/cart.ts', undefined],
  ['server/a.ts needs css', undefined],
  ['scss and stray', undefined],
  ['<!-- such as\nserver/a.ts -->', undefined],
  ['https://github.com/other/shop/blob/main/server/a.ts', undefined],
  ['/app/node_modules/x/server/a.ts', undefined],
])('%j is for %s', (text, team) => {
  expect(soleTeam(new ClueFinder(settings, index).inText(text))?.name).toBe(team);
});

test('a name that several files have names none of them', () => {
  expect(namedPaths('util.ts, cart.ts, server/db/', index)).toEqual([
    { path: 'ui/cart.ts', kind: 'file' },
    { path: 'server/db', kind: 'folder' },
  ]);
});

test('keywords of no team are reported', () => {
  expect(strayKeywords(settings)).toMatchObject([{ message: expect.stringMatching(/"apl".*did you mean "api"/) }]);
});
