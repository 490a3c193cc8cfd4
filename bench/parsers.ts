/** `npm run bench -- parsers [--seed N] [--shapes N] [--only NAME]`: fuzzes the parsers for time, and fails on a slow one. */
import { parseArgs } from 'node:util';
import { PARSERS, type Parser, shapesOf, textOf } from '../test/support/parsers.js';
import { show, wholeNumber } from './figures.js';

const LONGEST_ON_GITHUB = 65_536;
const MOST_MS = 100;
/** The YAML library is linear but slower, and these files come only from people who can push. */
const MOST_YAML_MS = 300;
const YAML = new Set(['request files', 'task files']);
/** A file this many times as long may take three times as much for each character; quadratic time would take eight. */
const GROWTH = 8;

/** CPU time, which other processes do not add to. A slow run is repeated, as it may have paid for compiling. */
async function cost(parser: Parser, text: string, allowed: number): Promise<number> {
  let least = Infinity;
  for (let round = 0; round < 4 && least >= allowed; round += 1) {
    const before = process.cpuUsage();
    await parser.parse(text);
    const { user, system } = process.cpuUsage(before);
    least = Math.min(least, (user + system) / 1000);
    if (least > 10 * allowed) break;
  }
  return least;
}

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      seed: { type: 'string', default: '1' },
      shapes: { type: 'string', default: '50' },
      only: { type: 'string', default: '' },
    },
  });
  const shapes = shapesOf(
    wholeNumber('seed', values.seed, 0, 2 ** 31),
    wholeNumber('shapes', values.shapes, 0, 100_000),
  );
  const chosen = PARSERS.filter(({ name }) => name.includes(values.only));
  if (chosen.length === 0) throw new Error(`--only must be one of: ${PARSERS.map(({ name }) => name).join(', ')}`);
  for (const parser of chosen) {
    const most = YAML.has(parser.name) ? MOST_YAML_MS : MOST_MS;
    let slowest = 0;
    for (const opening of parser.openings) {
      for (const shape of shapes) {
        const fail = (ms: number, length: number): void => {
          console.log(
            `Too slow: ${parser.name}, ${Math.round(ms)} ms for ${length} characters of ${JSON.stringify([opening, ...shape])}`,
          );
          process.exitCode = 1;
        };
        const ms = await cost(parser, textOf(opening, shape, LONGEST_ON_GITHUB), most);
        slowest = Math.max(slowest, ms);
        if (ms >= most) fail(ms, LONGEST_ON_GITHUB);
        else if (parser.readsFiles) {
          const allowed = 3 * GROWTH * Math.max(ms, 5);
          const longMs = await cost(parser, textOf(opening, shape, GROWTH * LONGEST_ON_GITHUB), allowed);
          if (longMs >= allowed) fail(longMs, GROWTH * LONGEST_ON_GITHUB);
        }
      }
    }
    show(parser.name, `slowest of ${parser.openings.length * shapes.length} texts: ${Math.round(slowest)} ms`);
  }
}
