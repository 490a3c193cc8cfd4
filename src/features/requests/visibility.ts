import type { Config } from '../../platform/config/schema.js';
import type { Repository } from '../../platform/forge/model.js';
import { isMorePublic } from '../../platform/forge/visibility.js';
import { sameName } from '../../util/text/words.js';

/** Whether text from one repository may be copied into another. `config` is that of `from`, whose text it is. */
export function mayFlow(from: Repository, to: Repository, config: Config): boolean {
  if (!isMorePublic(to, from)) return true;
  return config.requests.relayTo.some((name) => sameName(name, to.fullName));
}
