import { numbered } from '../../platform/forge/numbers.js';
import { referenceText } from '../../platform/forge/references.js';
import { paragraphs } from '../../util/text/markdown.js';
import { printable } from '../../util/text/terminal.js';
import { count, shorten } from '../../util/text/words.js';
import type { Board, Dependency, State } from './types.js';

/** Mermaid refuses over 500 edges or 50,000 characters. A graph stops being readable well before that. */
const MOST_EDGES = 100;
const MOST_BYTES = 20_000;

/** Mermaid's entity codes for all but letters and digits. It takes `direction TB` for a statement even in quotes. */
function label(text: string): string {
  return printable(text).replace(/[^\p{L}\p{N} ]|d(?=irection)/giu, (character) => `#${character.codePointAt(0)};`);
}

function draw(dependencies: readonly Dependency[], home: string): string {
  const nodes = new Map<string, { id: string; line: string }>();
  function node(name: string, { title, state }: { title: string | null; state: State | null }): string {
    const id = `n${nodes.size}`;
    const text = [name, shorten(title ?? '', 40), state && `(${state})`].filter(Boolean).join(' ');
    const found = nodes.get(name.toLowerCase()) ?? { id, line: `${id}["${label(text)}"]` };
    nodes.set(name.toLowerCase(), found);
    return found.id;
  }
  const edges = dependencies.map(
    ({ item, waitsFor }) => `${node(referenceText(waitsFor, home), waitsFor)} --> ${node(numbered(item.number), item)}`,
  );
  return ['```mermaid', 'flowchart LR', ...Array.from(nodes.values(), ({ line }) => line), ...edges, '```'].join('\n');
}

/** A fenced Mermaid graph, in which an arrow leads from a prerequisite to what waits for it. */
export function renderGraph({ dependencies, repository }: Board): string {
  for (let shown = Math.min(dependencies.length, MOST_EDGES); shown > 0; shown -= 1) {
    const graph = draw(dependencies.slice(0, shown), repository);
    if (Buffer.byteLength(graph) > MOST_BYTES) continue;
    const left = dependencies.length - shown;
    return paragraphs(graph, left > 0 && `…and ${count(left, 'more dependency', 'more dependencies')}.`);
  }
  return '';
}
