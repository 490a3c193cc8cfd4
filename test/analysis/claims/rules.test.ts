import fc from 'fast-check';
import { expect, it } from 'vitest';
import { giveUp, grant } from '../../../src/analysis/claims/rules.js';
import type { Claim } from '../../../src/platform/git/claims-seen.js';

const asker = (holder: string) => ({
  holder,
  leaseMs: 1000,
  team: null,
  branch: null,
  start: null,
  base: null,
  workingTree: holder,
});
const FILES = ['ui/a.ts', 'ui/b.ts', 'ui/deep/c.ts', 'ui-kit/a.ts'];

it('never lets two holders have one issue or one file, and refuses only for a reason', () => {
  const step = fc.record({
    holder: fc.constantFrom('a', 'b', 'c'),
    releases: fc.boolean(),
    issue: fc.constantFrom(undefined, 1, 2),
    paths: fc.subarray([...FILES, 'ui', 'ui/deep', '.'], { maxLength: 2 }),
  });
  const reach = ({ issue, paths }: { issue?: number | null; paths: string[] }) => [
    ...(issue ? [`#${issue}`] : []),
    ...FILES.filter((file) => paths.some((path) => path === '.' || path === file || file.startsWith(`${path}/`))),
  ];
  fc.assert(
    fc.property(fc.array(step, { minLength: 15 }), (steps) => {
      let live: Claim[] = [];
      for (const { holder, releases, ...wanted } of steps) {
        const others = live.filter((claim) => claim.holder !== holder);
        const { claims = live } = releases
          ? giveUp(live, wanted, holder)
          : grant(live, wanted, asker(holder), new Date());
        expect(claims.filter((claim) => claim.holder !== holder)).toEqual(others);
        const [theirs, own] = [others.flatMap(reach), claims.filter((claim) => claim.holder === holder).flatMap(reach)];
        expect(own.filter((it) => theirs.includes(it))).toEqual([]);
        const isFree = !reach(wanted).some((it) => theirs.includes(it));
        if (!releases) expect(reach(wanted).every((it) => own.includes(it))).toBe(isFree);
        live = claims;
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

it('renews in place, and releases a part', () => {
  const first = grant([], { issue: 1, paths: ['ui', 'docs'] }, asker('a'), new Date(0)).claims ?? [];
  const renewed = grant(first, { paths: ['ui'] }, asker('a'), new Date(500)).claims ?? [];
  expect(renewed).toEqual([{ ...first[0], renewedAt: new Date(500).toISOString() }]);
  expect(giveUp(renewed, { paths: ['ui'] }, 'a').claims).toMatchObject([{ issue: 1, paths: ['docs'] }]);
  expect(giveUp(renewed, { issue: 1, paths: [] }, 'a').claims).toEqual([]);
});
