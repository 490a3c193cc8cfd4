export interface Sides<T> {
  ancestor: T;
  branch: T;
  base: T;
}

/** Why two versions cannot be merged with certainty, in words that follow the file's name. */
export class Uncertain extends Error {}

export function mapSides<T, U>({ ancestor, branch, base }: Sides<T>, convert: (side: T) => U): Sides<U> {
  return { ancestor: convert(ancestor), branch: convert(branch), base: convert(base) };
}

/** The side whose version stands. `undefined` where the two changed it differently. */
export function winnerOf<T>(
  { ancestor, branch, base }: Sides<T>,
  same: (a: T, b: T) => boolean = Object.is,
): 'branch' | 'base' | undefined {
  if (same(branch, ancestor) || same(branch, base)) return 'base';
  return same(base, ancestor) ? 'branch' : undefined;
}

type Order = (a: string, b: string) => number;

const byCode: Order = (a, b) => (a < b ? -1 : Number(a > b));
/** As npm sorts, as most other tools do, and as people do. */
const ORDERS: readonly Order[] = [
  (a, b) => a.localeCompare(b, 'en'),
  byCode,
  (a, b) => byCode(a.toLowerCase(), b.toLowerCase()),
  (a, b) => a.localeCompare(b, 'en', { numeric: true }),
];

/** The order in which all of these lists are sorted, if there is one. */
export function orderOf(...lists: readonly (readonly string[])[]): Order | undefined {
  return ORDERS.find((order) =>
    lists.every((list) => list.every((item, at) => at === 0 || order(list[at - 1] ?? '', item) <= 0)),
  );
}
