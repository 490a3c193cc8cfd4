/** Remembers each answer under its question. */
export type Once = <T>(question: string, ask: () => T) => T;

export function createOnce(): Once {
  const answers = new Map<string, unknown>();
  return <T>(question: string, ask: () => T): T => {
    if (!answers.has(question)) answers.set(question, ask());
    return answers.get(question) as T;
  };
}

/** Calls `read` once for each first argument, such as a run's snapshot. The answer lives as long as that object. */
export function oncePer<Key extends object, Rest extends unknown[], T>(
  read: (key: Key, ...rest: Rest) => T,
): (key: Key, ...rest: Rest) => T {
  const answers = new WeakMap<Key, T>();
  return (key, ...rest) => {
    if (!answers.has(key)) answers.set(key, read(key, ...rest));
    return answers.get(key) as T;
  };
}
