import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/util/problem.js';
import { outlineOf } from '../../../src/platform/squad/outline.js';
import { crewOf, TEAM, table } from '../../analysis/routing/fixtures.js';

const PLAIN = table('Name|Role', 'Onyx|Lead', 'Blue Jay|Tester');

describe('team.md', () => {
  test.each(
    Object.entries({
      'no heading': PLAIN,
      'bold, links and emoji': table('**Name**|Role', '🏗️ **Onyx**|🧭 Lead', '[Blue Jay](a.md) 🧪|`Tester`'),
      'a BOM and CRLF': `\uFEFF## Members\n${PLAIN}`.replaceAll('\n', '\r\n'),
      'a title above the table': `## Members\nThis season\n${PLAIN}`,
      'a title in the table': table('Our crew| ', 'Name|Role', 'Onyx|Lead', 'Blue Jay|Tester'),
      'blank rows': `${table('Name|Role', 'Onyx|Lead', ' | ')}\n\n| Blue Jay | Tester |`,
      'other columns': table('ROLE|Agent', 'Lead|Onyx', 'Tester|Blue Jay'),
      subgroups: `## The Crew\n### Core — builders\n${table('#|Name|Alias|Role', '1|Onyx|o|Lead')}\n### QA\n${table('#|Name|Alias|Role', '2|Blue Jay|b|Tester')}`,
      headings: '# Shop\n## Team Roster\n### 🧭 Onyx — Lead\nText\n### Blue Jay - Tester\n## Notes\n### Stack — Node',
      'a coordinator and humans': `# Team Roster\n## Coordinator\n${table('Name|Role', 'Hub|Router')}\n## Members\n${PLAIN}\n## Human Members\n${table('Name|Handle|Role', 'Maintainer|@maintainer|Lead')}`,
      'a human row': table('Name|Role|Status', 'Maintainer|Owner|👤 Human', 'Onyx|Lead|✅', 'Blue Jay|Tester|✅'),
      'tables in code and comments': `\`\`\`\n${table('Name|Role', 'A|B')}\`\`\`\n<!--\n${table('Name|Role', 'C|D')}-->\n\n${PLAIN}`,
      'other tables': `${PLAIN}\n${table('Label|Member', 'squad:x|X')}`,
    }),
  )('is read with %s', async (_, text) => {
    expect(await crewOf({ '.squad/team.md': text })).toEqual({
      members: [
        { name: 'Onyx', role: 'Lead', slug: 'onyx', label: 'squad:onyx' },
        { name: 'Blue Jay', role: 'Tester', slug: 'blue-jay', label: 'squad:blue-jay' },
      ],
      routes: [],
      problems: [],
    });
  });

  test('is found in .ai-team, with labels from its own column', async () => {
    const text = table('Name|Role|Squad Label', '翡翠|Lead|`squad:jade`', '@copilot|🤖 Coding Agent|—');
    const { members } = await crewOf({ '.ai-team/team.md': text });
    expect(members.map((member) => member.label)).toEqual(['squad:jade', 'squad:copilot']);
  });

  test.each([
    [`# Team Roster\n## Shop — web\n## Members\n${table('Name|Role')}`, 'no members found'],
    [table('Name|Role', 'Flint|Dev'), 'no lead found'],
    [`${PLAIN}| {Name} | {Role} |`, ':5: "{Name}" is left from the template'],
    [`${PLAIN}\n| 翡翠 | Dev |`, ':6: "翡翠" gives no label'],
    [`${PLAIN}| Blue-Jay | Dev |`, 'share squad:blue-jay'],
    [`${PLAIN}| Cross Squad | Dev |`, 'is the label of a request'],
    [`${PLAIN}\n${'x'.repeat(20 * 2 ** 20)}`, '20 MB'],
    [Buffer.from(`\uFEFF${PLAIN}`, 'utf16le'), 'not UTF-8'],
  ])('says what is wrong (%#)', async (text, message) => {
    const { problems } = await crewOf({ '.squad/team.md': text });
    expect(problems.map(describeProblem)).toEqual([expect.stringContaining(message)]);
  });
});

test('a member is found after 2 MB of rows', async () => {
  const rows = Array.from({ length: 11_000 }, (_, index) => `| Dev ${index} | ${'word '.repeat(40)} |\n`);
  const { members, problems } = await crewOf({
    '.squad/team.md': `${table('Name|Role').trimEnd()}\n${rows.join('')}| **Keel** | Lead |`,
  });
  expect(problems).toEqual([]);
  expect(members).toHaveLength(11_001);
  expect([members[5000]?.name, members.at(-1)?.name]).toEqual(['Dev 5000', 'Keel']);
});

describe('routing.md', () => {
  test.each([
    table('Work Type|Route To|Examples', 'Forms|Blue Jay 🔧 + Flint|x'),
    table('Domain|Agent', 'Forms|blue jay (forms, pages) + Flint'),
    table('Signal|Agent|Notes', 'Forms|Frontend, Backend Dev|x'),
    table('#|Assigned To|Task', '1|Jay and squad:flint|**Forms**'),
    `${table('Work Type|Primary|Reviewer', 'Forms|Blue Jay / Flint|Onyx')}\n${table('Label|Action|Who', 'squad|Triage|Lead')}`,
    table('Path|Primary|Secondary', 'Forms|Blue Jay|Flint'),
  ])('is read in shape %#', async (text) => {
    expect(await crewOf({ '.squad/team.md': TEAM, '.squad/routing.md': text })).toMatchObject({
      routes: [{ topic: 'Forms', owners: ['Blue Jay', 'Flint'], line: 3 }],
      problems: [],
    });
  });

  const entries = [{ workType: 'Forms', routeTo: 'Flint', examples: ['inputs'] }];
  test.each([[entries], [{ version: 1, table: entries }]])('gives way to routing-table.json (%#)', async (json) => {
    const files = {
      '.squad/routing.md': '[Routes](routing-table.json)',
      '.squad/routing-table.json': JSON.stringify(json),
    };
    expect(await crewOf({ '.squad/team.md': TEAM, ...files })).toMatchObject({
      routes: [{ topic: 'Forms', owners: ['Flint'], examples: ['inputs'] }],
      problems: [],
    });
  });

  test.each([
    ['routing.md', 'Ask around.', 'no routes found'],
    ['routing.md', table('Task|Agent', 'Review|{Name}', 'Tests|{Name}'), ':3: "{Name}" is left from the template'],
    ['routing.md', table('Task|Agent', 'Review|Flnt'), 'did you mean "Flint"?'],
    ['routing-table.json', '[{', 'not valid JSON'],
    ['routing-table.json', 'null', 'no routes found'],
  ])('says what is wrong in %s (%#)', async (name, text, message) => {
    const { routes, problems } = await crewOf({ '.squad/team.md': TEAM, [`.squad/${name}`]: text });
    expect(routes).toEqual([]);
    expect(problems).toMatchObject([{ severity: 'warning' }]);
    expect(problems.map(describeProblem).join()).toContain(message);
  });
});

test.each([0, 46, 47, 48, 49, 50])(
  'a long file keeps each row and its line, after %i paragraphs',
  async (paragraphs) => {
    const rows = Array.from({ length: 230 }, (_, index) => `r${index}|x`);
    for (const lead of ['', '\n']) {
      const text = `${lead}${'text\n\n'.repeat(paragraphs)}${table('A|B', ...rows)}\n~~~\n\n${table('C|D', ...rows)}~~~`;
      const first = lead.length + 2 * paragraphs + 1;
      const expected = rows.map((row, index) => ({ cells: row.split('|'), line: first + 2 + index }));
      expect(await outlineOf(text)).toEqual([
        { kind: 'table', under: [], rows: [{ cells: ['A', 'B'], line: first }, ...expected] },
      ]);
    }
  },
);

test('finds the table after a list that spans many windows, and none inside it', async () => {
  const item = (index: number) => `${index}. note\n\n     | Name | Role |\n     |---|---|\n     | Quoted | Lead |\n`;
  const list = Array.from({ length: 90 }, (_, index) => item(index + 10)).join('');
  const blocks = await outlineOf(`${list}\n## Members\n\n| Name | Role |\n|---|---|\n| Keel | Lead |\n`);
  expect(blocks).toMatchObject([{ text: 'Members', line: 452 }, { rows: [{}, { cells: ['Keel', 'Lead'] }] }]);
});
