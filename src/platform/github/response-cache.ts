import { LRUCache } from 'lru-cache';
import { MEGABYTE } from '../../util/limits.js';

export interface CachedResponse {
  etag: string;
  link: string | undefined;
  /** Kept as text, so that its size is known and no reader can change it. */
  json: string;
}

/** Replies by URL, for conditional requests: a 304 costs no quota. */
export class ResponseCache extends LRUCache<string, CachedResponse> {
  constructor(maxBytes = 64 * MEGABYTE) {
    super({ maxSize: maxBytes, sizeCalculation: (response, url) => response.json.length + url.length });
  }
}
