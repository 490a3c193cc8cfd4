import { Composer, type CST, Document, isScalar, Lexer, type parseDocument, Parser, visit, YAMLParseError } from 'yaml';

/** The library calls itself for each level. Near the end of the stack, Node may abort instead of throwing. */
const DEEPEST = 100;

type Options = Parameters<typeof parseDocument>[1];

/** Every document in others' text, up to the first fault. Repeated keys are left for the caller to find. */
export function* yamlDocuments(text: string, options: Options = {}): Generator<Document, void> {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > DEEPEST) return yield withFault(new Document(), parser.offset, 'it is nested too deeply');
    if (tokens.at(-1)?.type === 'error') break;
  }
  tokens.push(...parser.end());
  // The library's own search for repeated keys takes quadratic time.
  const composer = new Composer({ logLevel: 'error', ...options, uniqueKeys: false });
  yield* withoutStackTraces(() => [...composer.compose(tokens, true, text.length)]);
}

/** The library makes an Error of every fault, and a text can hold one for each character. */
function withoutStackTraces<T>(work: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** `parseDocument` for others' text. Only the first of `errors` is sure to be there. */
export function yamlDocument(text: string, options: Options = {}): Document {
  const [document = new Document(), second] = yamlDocuments(text, options);
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      const repeated = items
        .map(({ key }) => key)
        .filter(isScalar)
        .find(({ value }) => seen.size === seen.add(value).size);
      if (repeated) withFault(document, repeated.range?.[0] ?? 0, 'Map keys must be unique');
    },
  });
  if (second) withFault(document, second.range?.[0] ?? 0, 'it holds several documents; remove this "---" line');
  document.errors.sort((a, b) => a.pos[0] - b.pos[0]);
  return document;
}

function withFault(document: Document, offset: number, message: string): Document {
  document.errors.push(new YAMLParseError([offset, offset + 1], 'IMPOSSIBLE', message));
  return document;
}
