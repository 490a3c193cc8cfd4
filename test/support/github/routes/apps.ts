import { APP_BOT, found, MAINTAINER, Refusal, timestamp } from '../model.js';
import { manifest } from '../permissions.js';
import { type Call, route } from '../route.js';
import { component, fill } from '../spec.js';
import { appView, repositoryView, userView } from '../views.js';
import { app, forbidden, type World } from '../world.js';

const { default_permissions: permissions, default_events: events } = manifest;

function asApp(name: string, handle: (call: Call) => unknown) {
  return route(name, (call) => {
    if (call.caller.kind !== 'app') throw new Refusal(401, 'A JSON web token could not be decoded');
    return handle(call);
  });
}

function installationView(world: World, owner: string) {
  return {
    id: world.installationId(owner),
    account: { ...userView(world, owner), type: 'Organization' },
    target_id: world.accountId(owner),
    target_type: 'Organization',
    app_id: app.id,
    app_slug: app.slug,
    repository_selection: 'selected',
    permissions,
    events,
  };
}

export const appRoutes = [
  route('POST /app-manifests/{code}/conversions', ({ world, params }) => {
    const registration = found(world.registrations.find(({ code, converted }) => code === params.code && !converted));
    registration.converted = true;
    return {
      ...appView(world, APP_BOT),
      owner: fill(component('simple-user'), userView(world, registration.org ?? MAINTAINER)),
      name: registration.manifest.name,
      html_url: `${world.url}/apps/${app.slug}`,
      permissions,
      events,
      client_id: 'fake-client-id',
      client_secret: 'fake-client-secret',
      webhook_secret: app.webhookSecret,
      pem: app.privateKey,
    };
  }),

  route('GET /user', ({ world, caller }) => {
    if (caller.kind !== 'user') throw forbidden(caller);
    return userView(world, caller.login);
  }),

  asApp('GET /app', ({ world }) => ({ ...appView(world, APP_BOT), permissions, events })),

  asApp('GET /app/installations', ({ world, page }) => {
    const owners = new Set(world.installed().map((repo) => repo.owner));
    return page([...owners]).map((owner) => installationView(world, owner));
  }),

  asApp('POST /app/installations/{installation_id}/access_tokens', ({ world, params }) => {
    const installationId = Number(params.installation_id);
    found(world.installed(installationId)[0]);
    const token = world.issueToken({ kind: 'installation', login: APP_BOT, installationId, permissions });
    return { token, expires_at: timestamp(Date.now() + 3_600_000), permissions, repository_selection: 'selected' };
  }),

  asApp('GET /repos/{owner}/{repo}/installation', ({ world, params }) => {
    const repo = world.repository(`${params.owner}/${params.repo}`);
    return installationView(world, found(repo?.installed ? repo.owner : undefined));
  }),

  route('GET /installation/repositories', ({ world, caller, page }) => {
    if (caller.kind !== 'installation' && caller.kind !== 'actions') throw forbidden(caller);
    const all =
      caller.kind === 'actions' ? [found(world.repository(caller.repository))] : world.installed(caller.installationId);
    return { total_count: all.length, repository_selection: 'selected', repositories: page(all).map(repositoryView) };
  }),
];
