import type { Config } from '../config/schema.js';
import type { Repository } from '../github/model.js';
import { isMorePublic } from '../rules/visibility.js';
import { sameName } from '../text/words.js';

/** Whether text from one repository may be copied into another. `config` is that of `from`, whose text it is. */
export function mayFlow(from: Repository, to: Repository, config: Config): boolean {
  if (!isMorePublic(to, from)) return true;
  return config.requests.relayTo.some((name) => sameName(name, to.fullName));
}
