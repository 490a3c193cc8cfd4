import pTimeout from 'p-timeout';
import { messageOf } from '../../util/errors.js';
import type { Once } from '../../util/once.js';
import { checkoutOf, withLayout } from '../squads/open-squad.js';
import { REACH_TIMEOUT_MS } from '../squads/remote-manifest.js';
import { transportFor, VIAS } from './index.js';
import type { Home } from '../../util/environment.js';
import type { Availability, Squad, Via } from '../types.js';

async function availability(
  via: Via,
  squad: Squad,
  home: Home,
  tryRead: () => Promise<void>,
  once?: Once,
): Promise<Availability> {
  try {
    const fact = await (await transportFor(via)).availability(squad, home, once);
    // The transport knows only that there is an address, so that reading does not fetch twice.
    if (via === 'read' && fact.open && !checkoutOf(squad, home)) await tryRead();
    return fact;
  } catch (error) {
    return { via, open: false, reason: messageOf(error) };
  }
}

/**
 * One answer for each transport, asked side by side. One that fails or stays silent is closed, with that as its reason.
 * A caller that reads the remote anyway passes that as `tryRead`.
 */
export function reach(
  squad: Squad,
  home: Home,
  timeoutMs = REACH_TIMEOUT_MS,
  tryRead = (): Promise<void> => withLayout(squad, home, async () => {}),
  once?: Once,
): Promise<Availability[]> {
  const reason = `no answer in ${timeoutMs / 1000} seconds: check the address and the network`;
  return Promise.all(
    VIAS.map((via) =>
      pTimeout(availability(via, squad, home, tryRead, once), {
        milliseconds: timeoutMs,
        fallback: (): Availability => ({ via, open: false, reason }),
      }),
    ),
  );
}
