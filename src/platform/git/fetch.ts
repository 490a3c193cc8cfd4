/** Fetches what is named and nothing else: no tag, no submodule, and none of the remote's configured refs. */
export const FETCH_ONLY = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--refmap=',
] as const;
