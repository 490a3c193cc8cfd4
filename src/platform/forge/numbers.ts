/**
 * We tell issues and pull requests apart by number alone. Where a forge counts them separately, its adapter adds this
 * to each pull request's id. No issue's number comes near it.
 */
export const PULL_OFFSET = 900_000_000;

/** The id that the forge itself shows. */
export function shownNumber(number: number): number {
  return number > PULL_OFFSET ? number - PULL_OFFSET : number;
}

/** `#12`, or `!12` for a pull request that is counted separately. */
export function numbered(number: number): string {
  return `${number > PULL_OFFSET ? '!' : '#'}${shownNumber(number)}`;
}

/** For indented JSON, in which only a number can stand between a space and a line's end. */
export function withShownNumbers(json: string): string {
  return json.replace(/ (9\d{8})(?=,?\n)/g, (_, number: string) => ` ${shownNumber(Number(number))}`);
}
