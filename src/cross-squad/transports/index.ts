import type { Transport, Via } from '../types.js';

export const VIAS = ['read', 'sync', 'file', 'issue', 'a2a'] as const satisfies readonly Via[];

/** Loaded on demand, so that a local question does not wait for the GitHub client to load. */
const LOADERS: Record<Via, () => Promise<Transport>> = {
  read: async () => (await import('./read.js')).readTransport,
  sync: async () => (await import('./sync.js')).syncTransport,
  file: async () => (await import('./file.js')).fileTransport,
  issue: async () => (await import('./issue.js')).issueTransport,
  a2a: async () => (await import('./a2a.js')).a2aTransport,
};

export function transportFor(via: Via): Promise<Transport> {
  return LOADERS[via]();
}
