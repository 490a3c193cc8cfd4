// A program written for version 0.1.0. It must compile against the built types, and run.
import * as tower from 'squad-tower';

const [cwd = '', variables = '{}'] = process.argv.slice(2);
const options: tower.Options = { cwd, env: JSON.parse(variables) };
const toScan: tower.ScanOptions = { ...options, target: cwd, repo: undefined, base: 'main', branches: ['ui/*'] };
const toAsk: tower.WhoOptions = { ...options, paths: ['shared/types.ts'], repo: 'acme/shop', base: undefined };
const toForecast: tower.ForecastOptions = { ...options, base: 'main', heads: ['origin/ui/cart', 'origin/ui/price'] };
const toReconcile: tower.ReconcileOptions = { ...options, repo: 'acme/shop', dryRun: true };

const scan: tower.ScanResult = await tower.scan(toScan);
const who: tower.WhoResult = await tower.who(toAsk);
const forecast: tower.Forecast = await tower.forecast(toForecast);
const reconcile: tower.ReconcileResult = await tower.reconcile(toReconcile);
const settings: tower.Settings = await tower.settings({ cwd });
const { teams, config, problems }: { teams: tower.Team[]; config: tower.Config; problems: tower.Problem[] } = settings;

const thrown = await tower.scan({ ...toScan, repo: 'acme/shop' }).catch((error: unknown) => error);
const error = thrown instanceof tower.UsageError && {
  name: thrown.name,
  exitCode: thrown.exitCode,
  isTowerError: thrown instanceof tower.TowerError,
};
// Descriptions are prose, and the order of writes is not promised.
const planned = reconcile.writes.some(({ description, status }) => description !== '' && status === 'planned');
const results = { scan, who, forecast, reconcile: { ...reconcile, writes: planned }, teams, config, problems, error };
console.log(JSON.stringify(results));
