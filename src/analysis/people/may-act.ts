import type { Config } from '../../platform/config/schema.js';
import type { People } from '../../platform/forge/forge.js';
import type { Actor } from '../../platform/forge/model.js';
import { sameName } from '../../util/text/words.js';

/** `request`: open an issue or request that starts work. `work`: claim it, be assigned to it, or be woken for it. */
export type Act = 'request' | 'work' | 'override' | 'land';

/** GitHub shows one account under both names. */
function usualName(login: string): string {
  return sameName(login, 'copilot-swe-agent[bot]') ? 'Copilot' : login;
}

export function isLogin({ login, isBot }: Actor, name: string): boolean {
  return isBot ? sameName(usualName(name), usualName(login)) : sameName(name, login);
}

/** Only a bot can be one, so that a person whose login is an agent's name gains nothing. */
export function isTrustedAgent({ agents }: Config, actor: Actor): boolean {
  return actor.isBot && agents.trusted.some((name) => isLogin(actor, name));
}

/** People with write access may do everything, and trusted agents what the configuration allows. */
export async function mayAct(
  people: Pick<People, 'canWrite'>,
  config: Config,
  actor: Actor,
  act: Act,
): Promise<boolean> {
  const { mayOverride, mayLand } = config.agents;
  const agentsMay = { request: true, work: true, override: mayOverride, land: mayLand };
  return (agentsMay[act] && isTrustedAgent(config, actor)) || people.canWrite(actor.login);
}
