import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/app.js';
import { useFakeGitHub } from '../support/github/use.js';
import { Faults } from './faults.js';
import { type Database, Fleet } from './fleet.js';
import { type Step, setStage } from './history.js';
import { randomOf } from './random.js';
import { stateOf } from './state.js';

/** How many runs the App gets among the faults after an act's last step, since most writes come only then. */
const RUNS_IN_THE_STORM = 4;

/** A fake GitHub with two repositories, and the App serving them. */
export async function useWorld(seed: number, { faulty, database }: { faulty: boolean; database?: Database }) {
  const hub = await useFakeGitHub();
  hub.limits.lift();
  const stage = setStage(hub);
  const pace = randomOf(`pace ${seed}`);
  const fleet = new Fleet(hub, randomOf(`fleet ${seed}`), database);
  const faults = new Faults(hub, randomOf(`faults ${seed}`), fleet);
  const runs = () => fleet.logs().filter(({ msg }) => msg === 'run ended');
  const { SIMULATION_LOGS } = process.env;
  if (SIMULATION_LOGS) fleet.copyLogsTo(join(SIMULATION_LOGS, `${seed}-${faulty ? 'faulty' : 'calm'}.jsonl`));
  await fleet.start();

  async function moreRuns(count: number) {
    const ofShop = () => runs().filter(({ repository }) => repository === stage.shop.fullName).length;
    const wanted = ofShop() + count;
    await eventually(() => {
      if (ofShop() < wanted) throw new Error(`the App has stopped running: ${recently()}`);
    });
  }

  function recently() {
    return fleet
      .logs()
      .slice(-25)
      .map((line) => `\n${JSON.stringify(line)}`)
      .join('');
  }

  /** Settled: in each repository a whole scheduled run has found nothing to do, and nothing was written since. */
  async function settle() {
    let [writes, quietSince] = [hub.writes().length, Date.now()];
    await eventually(() => {
      if (hub.writes().length !== writes) [writes, quietSince] = [hub.writes().length, Date.now()];
      const clean = runs().filter(
        ({ thorough, result, time, seconds }) =>
          thorough && result === 'done' && Date.parse(String(time)) - Number(seconds) * 1000 > quietSince,
      );
      if (new Set(clean.map(({ repository }) => repository)).size < 2) throw new Error(`not settled: ${recently()}`);
    });
  }

  async function play(steps: readonly Step[]) {
    faults.raging = faulty;
    const [replicaDies, databaseDies] = [pace.below(steps.length), pace.below(steps.length)];
    for (const [index, step] of steps.entries()) {
      step.play(stage);
      if (!faulty) continue;
      await (pace.chance(0.2) ? moreRuns(1) : sleep(pace.below(200)));
      if (index === replicaDies && faults.strikes('replica killed', 1)) fleet.killReplica();
      if (database && index === databaseDies && faults.strikes('database killed', 1)) fleet.killDatabase();
    }
    if (faulty) await moreRuns(RUNS_IN_THE_STORM);
    faults.calm();
    await fleet.recovered();
    await settle();
    return stateOf(stage);
  }

  /** What the App took back, by kind. */
  const repaired = () =>
    fleet
      .logs()
      .flatMap(({ kind, status }) =>
        status === 'done' && /delete-comment|duplicate/.test(String(kind)) ? [kind] : [],
      );

  return { play, struck: faults.struck, repaired };
}
