import type { Environment } from '../../util/environment.js';

const ALLOWED = new Set(
  [
    'PATH HOME USER LOGNAME SHELL TERM NO_COLOR TZ LANG LANGUAGE TMPDIR TMP TEMP',
    // A stored login is kept in the desktop's keyring, which is reached over the session bus.
    'DBUS_SESSION_BUS_ADDRESS GH_HOST GITHUB_API_URL GITHUB_SERVER_URL',
    'HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY',
    'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO',
    'SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA',
    'PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PSMODULEPATH OS PROCESSOR_ARCHITECTURE',
    'SQUAD_TOWER_AGENT SQUAD_TOWER_AGENT_ENV SQUAD_TOWER_HOPS SQUAD_TOWER_CACHE SQUAD_TOWER_STATE',
  ].flatMap((names) => names.split(' ')),
);
const ALLOWED_PREFIX = /^(?:LC|XDG|COPILOT)_/;

/** Listing these changes nothing. */
const WITHHELD = new Set([
  'GITHUB_TOKEN',
  'GH_TOKEN',
  'GITHUB_ENTERPRISE_TOKEN',
  'GH_ENTERPRISE_TOKEN',
  'AZURE_DEVOPS_EXT_PAT',
  'SYSTEM_ACCESSTOKEN',
  'APP_ID',
  'PRIVATE_KEY',
  'PRIVATE_KEY_PATH',
  'WEBHOOK_SECRET',
  'DATABASE_URL',
  // No secret, but it would make Copilot trust every repository that it is started in.
  'COPILOT_ALLOW_ALL',
]);

/** What a child process may see of `env`. Letter case is ignored, for Windows' `Path` and for `https_proxy`. */
export function cleanEnvironment(env: Environment, alsoAllowed?: RegExp): Environment {
  const listed = new Set(env['SQUAD_TOWER_AGENT_ENV']?.toUpperCase().split(/[\s,]+/));
  return Object.fromEntries(
    Object.entries(env).filter(([written, value]) => {
      const name = written.toUpperCase();
      if (value === undefined || WITHHELD.has(name)) return false;
      return ALLOWED.has(name) || ALLOWED_PREFIX.test(name) || listed.has(name) || alsoAllowed?.test(name);
    }),
  );
}
