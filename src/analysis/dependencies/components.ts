/**
 * The groups of nodes in which each leads to every other, by Tarjan's method. A group comes after all that it leads to.
 * It keeps its own stack, since a long chain would overflow the call stack.
 */
export function stronglyConnected<Node>(edges: ReadonlyMap<Node, readonly Node[]>): Node[][] {
  const groups: Node[][] = [];
  const ungrouped: Node[] = [];
  /** Where a node stands in `ungrouped`, and `Infinity` once it has a group. */
  const places = new Map<Node, number>();
  function enter(node: Node) {
    const place = ungrouped.push(node) - 1;
    places.set(node, place);
    return { place, lowest: place, rest: (edges.get(node) ?? []).values() };
  }

  for (const root of edges.keys()) {
    const way = places.has(root) ? [] : [enter(root)];
    for (let step = way.at(-1); step; step = way.at(-1)) {
      const next = step.rest.next();
      if (!next.done) {
        const place = places.get(next.value);
        if (place === undefined) way.push(enter(next.value));
        else step.lowest = Math.min(step.lowest, place);
        continue;
      }
      way.pop();
      const before = way.at(-1);
      if (before) before.lowest = Math.min(before.lowest, step.lowest);
      if (step.lowest < step.place) continue;
      const group = ungrouped.splice(step.place);
      for (const node of group) places.set(node, Infinity);
      groups.push(group);
    }
  }
  return groups;
}
