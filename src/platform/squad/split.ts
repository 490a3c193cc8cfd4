/** Splits at `separator`, except where the next of `brackets` is a closing one, as in "React (hooks, context)". */
export function splitOutside(text: string, separator: RegExp, brackets: RegExp): string[] {
  if (!brackets.test(text)) return text.split(separator);
  const pieces = text.split(new RegExp(`(${brackets.source})`));
  const parts: string[] = [];
  let open = '';
  for (const [index, piece] of pieces.entries()) {
    const isInside = /^[)}]$/.test(pieces[index + 1] ?? '');
    const [first = '', ...rest] = isInside ? [piece] : piece.split(separator);
    open += first;
    for (const part of rest) {
      parts.push(open);
      open = part;
    }
  }
  return [...parts, open];
}
