export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Milliseconds from `then` to `now`. */
export function since(then: string | Date, now: Date): number {
  return now.getTime() - new Date(then).getTime();
}

/** The day in UTC, as `2026-01-31`. Comments give dates, since an age would need an edit every day. */
export function dayOf(time: string | Date): string {
  return new Date(time).toISOString().slice(0, 10);
}
