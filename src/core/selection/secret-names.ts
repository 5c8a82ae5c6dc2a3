import { sep } from 'node:path';
import { matching } from '../text/path-patterns';

/** Each pattern is the end of a path. One that names a folder covers all that is in it. */
const PATTERNS = {
  'an SSH private key': [/id_(rsa|dsa|ecdsa|ed25519)[^/]*/, /ssh_host_[^/]+_key/, /[^/]+\.ppk/],
  'part of an SSH set-up': [/\.ssh/],
  'a private key or key store': [/[^/]+\.(pem|key|p8|p12|pfx|jks|keystore)$/, /\.gnupg/, /(sops\/age|ssl\/private)/],
  // A folder called `.env` is usually Python's, so this one covers the name alone.
  'an environment file': [/(\.env([._-][^/]*)?|[^/]+\.env|\.dev\.vars)$/, /proc\/.+\/environ/],
  'an agent’s login': [
    /(\.?codex[^/]*\/auth\.json|\.codex[^/]*\/config\.toml)[^/]*/,
    /\.?hermes\/(profiles\/[^/]+\/)?(auth\.json|config\.yaml|mcp-tokens|\.anthropic_oauth\.json)[^/]*/,
    /(\.claude[^/]*\/\.credentials\.json|\.claude\.json[^/]*)/,
    /(\.gemini\/oauth_creds\.json|opencode\/auth\.json|\.config\/github-copilot)/,
  ],
  'a cloud login': [
    /(\.aws\/(credentials|sso|cli)|\.azure|(\.config|roaming)\/gcloud|\.kube\/config[^/]*|\.docker\/config\.json)/,
    /(\.?credentials|client_secret[^/]*|service[-_]?account([-_]?key)?)\.json/,
    /([^/]+\.tfstate|credentials\.tfrc\.json|\.vault-token|rclone\.conf|\.s3cfg|kubeconfig)/,
  ],
  'a file of access tokens': [
    /([._]netrc|\.git-credentials|\.pgpass|\.htpasswd)/,
    /(containers|\.?composer)\/auth\.json/,
    /((gh|github cli)\/hosts\.yml|(\.cargo|\.gem|git)\/credentials(\.toml)?|huggingface\/(stored_)?tokens?)/,
  ],
  'a store of passwords or cookies': [
    /([^/]+\.(kdbx|keychain|keychain-db)|\.password-store|share\/keyrings|library\/keychains|etc\/g?shadow-?)/,
    /(login data|logins\.json|key4\.db|cookies\.sqlite|(default|network|profile \d+)\/cookies)(-journal|-wal)?$/,
    /microsoft\/(credentials|protect|vault)/,
  ],
  'a shell history': [
    /(\.[\w-]+[_-]history|\.(histfile|zhistory|rhistory|(ba|z)sh_sessions)|fish_history|consolehost_history\.txt)/,
    /\.history$/,
  ],
  'Tailscale’s node key': [/tailscaled\.state/, /tailscale\/server-state\.conf/],
};

const CREDENTIALS = Object.entries(PATTERNS).map(([kind, patterns]) => ({ kind, matches: matching(patterns) }));
const isAnyCredential = matching(Object.values(PATTERNS).flat());

/** Named like a credential, and made to be shared. */
const isPublic = matching([
  /[^/]+\.pub$/,
  /[^/]*\.(example|sample|template|dist)(\.env)?$/,
  /(example|sample|template)\.env$/,
  /((ca-?)?cert(ificate)?|(full)?chain|ca|pub(lic)?([-_]?key)?)\.pem$/,
]);

/** What editors, browsers, file managers and people add to a copy's name: `.env~`, `credentials (1).json`, `.netrc.2`. */
const COPY_MARKS =
  /(?<=^|[/\\])#|(?<=[^/\\])(#|\.?~(\d+~)?|[._-](bak|backup|old|orig|save|swp)\d*|\.\d[\d_-]*)+(?=[/\\]|$)|(?<=[^/\\])( ?\(\d+\)| \d{1,2}| (- )?copy( \d+)?|[._-](bak|backup|old|orig|copy))(?=[./\\]|$)/gi;

/** A backup or a numbered copy counts as its original. */
export const originalOf = (named: string) => named.replace(COPY_MARKS, '');

/** What kind of secret a path's name says that it holds: "an SSH private key". A folder's path must end in a slash. */
export const credentialKind = (named: string) => kindOfName(named, originalOf(named));

export function kindOfName(named: string, original: string): string | undefined {
  // What looks like a copy's mark may be part of the name, as in `Profile 2`.
  const path = (original === named ? [named] : [original, named]).find(isAnyCredential);
  return !path || isPublic(original) ? undefined : CREDENTIALS.find(({ matches }) => matches(path))?.kind;
}

/** Certificates and Keynote presentations have these endings too. */
export const KEY_ENDING = /\.(pem|key)$/i;

export const isGitConfig = matching([/[^/]*\.git\/(modules\/.+\/)?config$/, /\.gitconfig$/, /\.config\/git\/config$/]);

/** These hold a login as often as not, so their content decides, whether or not Git tracks them. */
export const mayHoldLogin = matching([
  /\.(npmrc|yarnrc(\.yml)?|pypirc|my\.cnf|envrc|boto|terraformrc|gemrc|condarc|curlrc|wgetrc)$/,
]);

/** A quick test of a file's name and its folder's. */
export function isNamedLikeSecret(file: string): boolean {
  const tail = file.slice(file.lastIndexOf(sep, file.lastIndexOf(sep) - 1) + 1);
  return isAnyCredential(tail) || mayHoldLogin(tail);
}

const SETTINGS_FILE =
  /(^|\/)(\.[^/]+|\.[^/]+\/([^/]+\/)?[^/.]+|[^/]+\.(json[c5]?|ya?ml|toml|ini|cfg|conf|cnf|config|properties|tfvars)|(secrets?|credentials?|tokens?|passwords?)(\.txt)?)$/i;
const SETTINGS_CODE =
  /(^|[/_.-])(settings|config|secrets|credentials)([_.-](local|dev|prod\w*))?\.(py|[cm]?[jt]s|php|rb)$/i;

/** Examples, translations and lists of packages have keys such as "password", and give none a real value. */
const isNoSettings = matching([
  /([^/]+[._-])?(example|sample|template|dist)\.\w+$/,
  /(_?locales?|i18n|l10n|langs?|translations?)/,
  /[^/]+[.-]lock\.(json|yaml)$/,
]);

/** Whether a file is hidden or holds settings, and if so, whether as data or as a program that quotes its values. */
export function settingsForm(named: string): 'data' | 'code' | undefined {
  const path = named.replaceAll('\\', '/');
  const form = /\.(py|[cm]?[jt]s|php|rb)$/i.test(path)
    ? (SETTINGS_CODE.test(path) || /(^|\/)\.[^/]+$/.test(path)) && 'code'
    : SETTINGS_FILE.test(path) && 'data';
  return form && !isNoSettings(path.split('/').slice(-3).join('/')) && !isPublic(path) ? form : undefined;
}
