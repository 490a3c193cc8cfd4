/** `undefined` when the text is not JSON. For our own records; a user's file gets its fault named by `parseJson`. */
export function jsonIn(text = ''): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
