import { closeSync, existsSync, statSync } from 'node:fs';
import { readFully } from '../envelope/zip/read';
import { openToRead } from '../system/files';
import { realPath } from '../system/links';
import { matching } from '../text/path-patterns';

/** Each pattern is the end of a path. One that names a folder covers all that is in it. */
const PATTERNS = {
  'an SSH private key': [/id_(rsa|dsa|ecdsa|ed25519)[^/]*/, /ssh_host_[^/]+_key/, /[^/]+\.ppk/],
  'part of an SSH set-up': [/\.ssh/],
  'a private key or key store': [/[^/]+\.(pem|key|p8|p12|pfx|jks|keystore)$/, /\.gnupg/, /(sops\/age|ssl\/private)/],
  // A folder called `.env` is usually Python's, so this one covers the name alone.
  'an environment file': [/(\.env([._-][^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars)$/, /proc\/.+\/environ/],
  'an agent’s login': [
    /(\.?codex[^/]*\/auth\.json|\.codex[^/]*\/config\.toml)[^/]*/,
    /\.?hermes\/(profiles\/[^/]+\/)?(auth\.json|config\.yaml|mcp-tokens|\.anthropic_oauth\.json)[^/]*/,
    /(\.claude[^/]*\/\.credentials\.json|\.claude\.json[^/]*)/,
    /(\.gemini\/oauth_creds\.json|opencode\/auth\.json|\.config\/github-copilot)/,
  ],
  'a cloud login': [
    /(\.aws\/(credentials|sso|cli)|\.azure|(\.config|roaming)\/gcloud|\.kube\/config|\.docker\/config\.json)/,
    /(\.?credentials|client_secret[^/]*|service[-_]?account([-_]?key)?)\.json/,
    /([^/]+\.tfstate(\.backup)?|credentials\.tfrc\.json|\.vault-token|rclone\.conf|\.s3cfg|kubeconfig)/,
  ],
  'a file of access tokens': [
    /([._]netrc|\.git-credentials|\.npmrc|\.pypirc|\.pgpass|\.my\.cnf|\.htpasswd)/,
    /((gh|github cli)\/hosts\.yml|(\.cargo|\.gem|git)\/credentials(\.toml)?|huggingface\/(stored_)?tokens?)/,
  ],
  'a store of passwords or cookies': [
    /([^/]+\.(kdbx|keychain|keychain-db)|\.password-store|share\/keyrings|library\/keychains|etc\/g?shadow-?)/,
    /(login data|logins\.json|key4\.db|cookies\.sqlite|(default|network|profile \d+)\/cookies)(-journal|-wal)?$/,
    /microsoft\/(credentials|protect|vault)/,
  ],
  'a shell history': [/(\.(bash|zsh|psql|mysql)_history|fish_history|consolehost_history\.txt)/],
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

/** What editors, browsers and file managers add to a copy's name: `.env~`, `#.env#`, `credentials (1).json`. */
const COPY_MARKS =
  /(?<=^|[/\\])#|(#|~|\.(bak|backup|old|orig|save|swp))(?=[/\\]|$)| (\(\d+\)|(- )?copy( \d+)?)(?=[./\\]|$)/gi;

/** What kind of secret a path's name says that it holds: "an SSH private key". A folder's path must end in a slash. */
export function credentialKind(named: string): string | undefined {
  const path = named.replace(COPY_MARKS, '');
  return !isAnyCredential(path) || isPublic(path) ? undefined : CREDENTIALS.find(({ matches }) => matches(path))?.kind;
}

/** Certificates and Keynote presentations have these endings too. */
const KEY_ENDING = /\.(pem|key)$/i;
const isGitConfig = matching([/[^/]*\.git\/(modules\/.+\/)?config$/, /\.gitconfig$/, /\.config\/git\/config$/]);

/** A key is a few kilobytes, so a larger file is looked into only if its name suggests one, with certificates. */
const SAMPLE_BYTES = { any: 32 * 1024, suspect: 2 ** 20 };

const PEM_KEY = /^[ \t]*-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----/m;
const PEM_FILE = /^(\xef\xbb\xbf)?\s*(-----BEGIN |Bag Attributes)/;
const NO_KEY = /^PK\p{Cc}{2}|-----BEGIN (CERTIFICATE|[A-Z ]*PUBLIC KEY|DH PARAMETERS|X509 CRL)/u;

/** Each must be the file's own format. Source code and documents that merely quote a header are no secret. */
const OTHER_KEYS = [
  /^(\xef\xbb\xbf)?-----BEGIN [A-Z0-9 ]*PRIVATE KEY/,
  /^PuTTY-User-Key-File-\d/,
  /^(#.*\n)*AGE-SECRET-KEY-1/,
  /^\s*\{[^]*"private_key": *"-----BEGIN PRIVATE KEY-----/,
];

/** A password or a token in a URL, a header or a setting. A user's name alone, as in `https://me@host`, is none. */
const GIT_LOGIN =
  /:\/\/[^\s/:@]*:[^\s/@]+@|https?:\/\/[\w-]{20,}@|^[ \t]*(extraheader *=.*authorization|\w*(pass|password|token) *= *\S)/im;

/** The start of a file, as far as {@link secretIn} has use for it. Throws if the file can't be opened. */
export function sampleOf(file: string, size: number, names: string[]): string {
  const isSuspect = names.some((name) => KEY_ENDING.test(name) || isGitConfig(name));
  const length = isSuspect || size <= SAMPLE_BYTES.any ? Math.min(size, SAMPLE_BYTES.suspect) : 0;
  const fd = openToRead(file);
  try {
    return readFully(fd, Buffer.allocUnsafe(length), 0).toString('latin1');
  } finally {
    closeSync(fd);
  }
}

/** What kind of secret a file holds, going by every name that leads to it and by its first bytes. */
export function secretIn(names: string[], sample: string): string | undefined {
  const hasKeyEnding = names.some((name) => KEY_ENDING.test(name));
  const isKey = (hasKeyEnding || PEM_FILE.test(sample)) && PEM_KEY.test(sample);
  const endingMisleads = hasKeyEnding && !isKey && NO_KEY.test(sample);
  const named = names.map((name) => credentialKind(endingMisleads ? name.replace(KEY_ENDING, '') : name)).find(Boolean);
  if (named) return named;
  if (isKey || OTHER_KEYS.some((format) => format.test(sample))) return 'a private key';
  return names.some(isGitConfig) && GIT_LOGIN.test(sample) ? 'Git settings with a password or token' : undefined;
}

/** The same for a file on disk, as named and as resolved. One that isn't there is known by its name alone. */
export function secretAt(file: string, otherNames: string[] = []): string | undefined {
  const names = [file, realPath(file), ...otherNames];
  const stats = existsSync(file) ? statSync(file) : undefined;
  return secretIn(names, stats?.isFile() ? sampleOf(file, stats.size, names) : '');
}
