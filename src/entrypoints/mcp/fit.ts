const DEFAULT_LIMIT = 20;
const MOST_CHARACTERS = 16_000;
const LONGEST_TEXT = 2000;
const SHORTEST_TEXT = 300;

type Fields = Record<string, unknown>;

interface Room {
  items: number;
  nestedItems: number;
  characters: number;
}

function cut(result: Fields, room: Room, whole: readonly string[]): Fields {
  const omitted: Record<string, number> = {};

  function visit(value: unknown, path: string): unknown {
    if (typeof value === 'string') {
      if (value.length <= room.characters || whole.includes(path)) return value;
      const kept = value.slice(0, room.characters).replace(/[\ud800-\udbff]$/, '');
      omitted[path] = value.length - kept.length;
      return `${kept}…`;
    }
    if (Array.isArray(value)) {
      const most = whole.includes(path) ? Infinity : path.includes('[') ? room.nestedItems : room.items;
      if (value.length > most) omitted[path] = value.length - most;
      return value.slice(0, most).map((item, index) => visit(item, `${path}[${index}]`));
    }
    return typeof value === 'object' && value !== null ? visitFields(value, `${path}.`) : value;
  }

  function visitFields(fields: object, prefix: string): Fields {
    return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, visit(value, prefix + key)]));
  }

  const kept = visitFields(result, '');
  return Object.keys(omitted).length > 0 ? { ...kept, omitted } : kept;
}

/** Detail goes before whole items do. */
function tighter(room: Room): Room | undefined {
  if (room.characters > SHORTEST_TEXT) return { ...room, characters: Math.max(SHORTEST_TEXT, room.characters >> 1) };
  if (room.nestedItems > 5) return { ...room, nestedItems: Math.max(5, room.nestedItems >> 1) };
  if (room.items > 5) return { ...room, items: Math.max(5, room.items >> 1) };
  return room.nestedItems > 1 ? { ...room, nestedItems: room.nestedItems - 1 } : undefined;
}

/**
 * Cuts the ends off lists and long texts until a model can take the result in, and counts each cut in `omitted`.
 * A caller who gives a `limit` gets that many items, whatever their size.
 */
export function fit(result: Fields, { limit, whole = [] }: { limit?: number; whole?: readonly string[] }): Fields {
  const items = limit ?? DEFAULT_LIMIT;
  let room: Room = { items, nestedItems: items, characters: limit ? MOST_CHARACTERS : LONGEST_TEXT };
  for (;;) {
    const fitted = cut(result, room, whole);
    const next = tighter(room);
    if (limit || !next || JSON.stringify(fitted).length <= MOST_CHARACTERS) return fitted;
    room = next;
  }
}
