/** What `search` looks through. It is apart from the search, so that help and the MCP server start without that. */
export const MATCH_KINDS = ['decision', 'skill', 'route', 'member'] as const;
export type MatchKind = (typeof MATCH_KINDS)[number];
