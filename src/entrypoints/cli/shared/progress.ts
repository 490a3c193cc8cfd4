const QUIET_MS = 2000;

export interface Progress {
  step(text: string): void;
  stop(): void;
}

/** Says nothing during quick work. After that it names the current step every few seconds, less often as time passes. */
export function startProgress(note: (message: string) => void, first: string): Progress {
  const started = Date.now();
  let current = first;
  let timer = setTimeout(report, QUIET_MS).unref();
  function report(): void {
    const elapsed = Date.now() - started;
    note(`${current} (${Math.round(elapsed / 1000)} s)`);
    timer = setTimeout(report, Math.max(QUIET_MS, elapsed / 4)).unref();
  }
  return {
    step(text) {
      current = text;
    },
    stop: () => clearTimeout(timer),
  };
}
