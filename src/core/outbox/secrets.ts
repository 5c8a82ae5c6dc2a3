import { matching } from '../text/path-patterns';

/** Each pattern is the end of a path. One that names a folder covers all that is in it. */
const CREDENTIALS = Object.entries({
  'an SSH private key': [/id_(rsa|dsa|ecdsa|ed25519)[^/]*/, /ssh_host_[^/]+_key/, /[^/]+\.ppk/],
  'part of an SSH set-up': [/\.ssh/],
  'a private key or key store': [/[^/]+\.(pem|key|p8|p12|pfx|jks|keystore)/, /\.gnupg/, /(sops\/age|ssl\/private)/],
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
}).map(([kind, patterns]) => ({ kind, matches: matching(patterns) }));

/** Named like a credential, and made to be shared. */
const isPublic = matching([
  /[^/]+\.pub$/,
  /[^/]*\.(example|sample|template|dist)(\.env)?$/,
  /(example|sample|template)\.env$/,
  /((ca-?)?cert(ificate)?|(full)?chain|ca|pub(lic)?([-_]?key)?)\.pem$/,
]);

/** What kind of secret a file or folder holds, going by its path: "an SSH private key". Undefined if none. */
export function credentialKind(path: string): string | undefined {
  return isPublic(path) ? undefined : CREDENTIALS.find(({ matches }) => matches(path))?.kind;
}
