import { generateKeyPairSync, hash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { searchable } from './secret-content';
import { credentialKind } from './secret-names';
import { secretIn } from './secrets';
import { loadTokenTest } from './tokens';

const hasToken = await loadTokenTest();

const kindOf = (name: string, content: string | Buffer, { isShared = false } = {}) =>
  secretIn([`/home/me/${name}`], searchable(Buffer.from(content)), { hasToken, isShared: () => isShared });

const SECRET = {
  '.ssh/id_ed25519': 'an SSH private key',
  'backup/id_rsa.old': 'an SSH private key',
  '.ssh': 'part of an SSH set-up',
  '.ssh/work-laptop': 'part of an SSH set-up',
  'site/tls/privkey.pem': 'a private key or key store',
  '.gnupg/private-keys-v1.d/a': 'a private key or key store',
  'site/.env': 'an environment file',
  'site/.env.production.local': 'an environment file',
  'site/staging.env': 'an environment file',
  'site/.env~': 'an environment file',
  'site/#.env#': 'an environment file',
  'site/.env copy': 'an environment file',
  'site/.staging.env.swp': 'an environment file',
  'Downloads/credentials (1).json': 'a cloud login',
  '.aws.bak/credentials': 'a cloud login',
  'site/.netrc.orig': 'a file of access tokens',
  '.hermes/.env': 'an environment file',
  '.codex/auth.json': 'an agent’s login',
  'dotfiles/codex-work/auth.json': 'an agent’s login',
  '.codex/config.toml.bak': 'an agent’s login',
  '.hermes/profiles/work/auth.json': 'an agent’s login',
  '.claude/.credentials.json': 'an agent’s login',
  '.codex/.credentials.json': 'a cloud login',
  '.claude.json': 'an agent’s login',
  '.aws/credentials': 'a cloud login',
  '.config/gcloud/access_tokens.db': 'a cloud login',
  'infra/terraform.tfstate': 'a cloud login',
  '.config/gh/hosts.yml': 'a file of access tokens',
  '.git-credentials': 'a file of access tokens',
  'Chrome/Default/Login Data': 'a store of passwords or cookies',
  '.zsh_history': 'a shell history',
  '.python_history': 'a shell history',
  '.zsh_sessions/1.history': 'a shell history',
  '.kube/config-prod': 'a cloud login',
  'infra/terraform.tfstate.1700000000.backup': 'a cloud login',
  'Downloads/credentials 2.json': 'a cloud login',
  'Downloads/credentials_old.json': 'a cloud login',
  '.netrc.2026-01-02': 'a file of access tokens',
  'Chrome/Profile 2/Cookies': 'a store of passwords or cookies',
};

const HARMLESS = [
  'site/.env.example',
  'site/.env.local.sample',
  'site/example.env',
  'site/.env.example~',
  'site/.env/lib/python3.12/os.py',
  '.ssh/id_rsa.pub',
  'tls/fullchain.pem',
  'site/src/env.ts',
  'site/locales/en/auth.json',
  'site/src/credentials/guard.ts',
  'site/next-env.d.ts',
  'docs/ssh/keys.md',
  'recipes/cookies',
  'site/.npmrc',
  'docs/history.md',
  '.codex/generated_images/cover.png',
  '.codex/worktrees/site/config.toml',
  '.hermes/workspace/보고서.pdf',
];

test.each(Object.entries(SECRET))('%s is %s', (path, kind) => {
  expect(credentialKind(`/home/me/${path}`)).toBe(kind);
});

test.each(HARMLESS)('%s is no credential', (path) => {
  expect(credentialKind(`/home/me/${path}`)).toBeUndefined();
});

test('the answer is the same in any folder, in any case and with either separator', () => {
  const parent = fc.constantFrom('', '/', '/Users/민수/', 'C:/Users/me/', '//server/share/a b/');
  const sample = fc.constantFrom(...Object.keys(SECRET), ...HARMLESS);
  fc.assert(
    fc.property(parent, sample, fc.boolean(), fc.constantFrom('/', '\\'), (dir, path, upper, separator) => {
      const typed = (dir + (upper ? path.toUpperCase() : path)).replaceAll('/', separator);
      expect(credentialKind(typed)).toBe(credentialKind(path));
    }),
    { seed: 1, numRuns: 500 },
  );
});

const KEY = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
const CERTIFICATE = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
const remote = (url: string) => `[remote "origin"]\n\turl = ${url}\n`;

test.each([
  ['a key under any name', 'notes/deploy', KEY],
  ['a key saved by Notepad', 'deploy.txt', `\xef\xbb\xbf${KEY.replaceAll('\n', '\r\n')}`],
  ['a key behind its certificate', 'tls/cert.pem', CERTIFICATE + KEY],
  ['a key in a format that has no header', 'tls/server.key', '0\x82\x04'],
  ['a key in source code', 'tls.go', `package tls\n\nconst key = \`\n${KEY}\``],
  ['an age key', 'keys.txt', '# created: 2026\nAGE-SECRET-KEY-1MADEUP\n'],
  ['a service account', 'project-4f2a.json', JSON.stringify({ type: 'service_account', private_key: KEY })],
  ['a password in a remote', 'site/.git/config', remote('https://me:made-up@example.com/site')],
  ['a token in a remote', 'site/.git/modules/lib/config', remote(`https://ghp_${'x'.repeat(36)}@example.com/site`)],
  ['a token in a header', 'site/.git/config', '[http]\n\textraheader = AUTHORIZATION: basic bWFkZQ==\n'],
])('%s is a secret', (_what, name, content) => {
  expect(kindOf(name, content)).toBeDefined();
});

test.each([
  ['a certificate', 'tls/server.pem', CERTIFICATE],
  ['a public key', 'apt/vendor.key', '-----BEGIN PGP PUBLIC KEY BLOCK-----\n'],
  ['a Keynote presentation', 'talk.key', 'PK\x03\x04'],
  ['source code that quotes a header', 'pem.go', 'if strings.HasPrefix(text, "-----BEGIN PRIVATE KEY-----") {\n'],
  ['a remote with a user alone', 'site/.git/config', remote('https://me@example.com:8443/site')],
  [
    'a remote over SSH',
    'site/.git/config',
    remote('ssh://git@example.com:22/site') + remote('git@example.com:me/site'),
  ],
])('%s is no secret', (_what, name, content) => {
  expect(kindOf(name, content)).toBeUndefined();
});

test.each([
  ['in UTF-16', Buffer.from(`\ufeffnotes\r\n${KEY}`, 'utf16le')],
  ['in big-endian UTF-16', Buffer.from(`\ufeffnotes\n${KEY}`, 'utf16le').swap16()],
  ['after a comment in CP949', Buffer.concat([Buffer.from([0xc5, 0xb0, 0x0a]), Buffer.from(KEY)])],
  ['in a JSON string', JSON.stringify({ key: KEY })],
  ['indented in YAML', `tls:\n  key: |\n${KEY.replace(/^/gm, '    ')}`],
  [
    'joined from strings',
    `key = ${KEY.split('\n')
      .map((line) => JSON.stringify(`${line}\n`))
      .join(' +\n')}`,
  ],
  ['wrapped in base64', `client-key-data: ${Buffer.from(KEY).toString('base64')}`],
  ['as a JSON Web Key', JSON.stringify(generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' }))],
])('a private key is found %s, even in a file that Git tracks', (_how, content) => {
  expect(kindOf('site/notes.txt', content, { isShared: true })).toBe('a private key');
});

/** Has a token's look, and is made here so that this file holds none. */
const RANDOM = hash('sha512', 'made up', 'base64').replace(/\W/g, '');

test.each([
  ['.vscode/sftp.json', '{"host": "files.invalid", "password": "sunshine"}'],
  ['.streamlit/secrets.toml', 'db_password = "MADE-UP"'],
  ['.mcp.json', '{"headers": {"Authorization": "Bearer MADE-UP"}}'],
  ['.aider.conf.yml', 'openai-api-key: MADE-UP'],
  ['.aider.chat.history.md', '> SERVICE_API_KEY=MADE-UP npm start'],
  ['.env/production', 'token=MADE-UP'],
  ['token.json.bak', '{"refresh_token": "MADE-UP"}'],
  ['config.yml', `stripe_key: ${RANDOM.slice(0, 24)}`],
  ['config.yml', 'database: postgres://app:s3cr3t-x@db.internal/app'],
  ['local_settings.py', "SECRET_KEY = 'MADE-UP'"],
  ['wp-config.php', "define('DB_PASSWORD', 'MADE-UP');"],
  ['notes.md', `My token is ghp_${RANDOM.slice(0, 36)}.`],
  ['build.log', `${'0123cdef'.repeat(8)} ghp_${RANDOM.slice(0, 36)}`],
  ['deploy.sh', `tailscale up --auth-key tskey-auth-${RANDOM.slice(0, 12)}-${RANDOM.slice(12, 44)}`],
])('%s with %s is a secret, unless it is shared already', (name, content) => {
  expect(kindOf(`site/${name}`, content)).toBeDefined();
  expect(kindOf(`site/${name}`, content, { isShared: true })).toBeUndefined();
});

test.each([
  ['.npmrc', 'engine-strict=true\n//npm.invalid/:_authToken=${NPM_TOKEN}\n', '//npm.invalid/:_authToken=abc\n'],
  ['.npmrc.orig', 'save-exact=true', '_auth="abc"'],
  ['.envrc', 'use flake', 'export API_KEY=abc'],
  ['.yarnrc.yml', 'nodeLinker: pnp', 'npmAuthToken: abc'],
])('%s is judged by its content, even if Git tracks it', (name, harmless, secret) => {
  expect(kindOf(`site/${name}`, harmless)).toBeUndefined();
  expect(kindOf(`site/${name}`, secret, { isShared: true })).toBeDefined();
});

test.each([
  ['package.json', '{"dependencies": {"registry-auth-token": "^5.0.2", "js-tokens": "4.0.0"}}'],
  ['.github/workflows/ci.yml', 'permissions:\n  id-token: write\nenv:\n  TOKEN: ${{ secrets.TOKEN }}\n'],
  ['compose.yml', 'POSTGRES_PASSWORD: postgres\nDSN: "host=db password=secret dbname=app"\n'],
  ['locales/de.json', '{"password": "Passwort"}'],
  ['form.yml', 'password: Enter your password'],
  ['tokenizer_config.json', '{"eos_token": "</s>", "pad_token": "[PAD]"}'],
  ['config.json', '{"api_key": "YOUR_API_KEY", "token": "", "secret": null, "private_key": "./keys/a"}'],
  ['config.example.yml', 'password: hunter2'],
  ['settings.py', 'SECRET_KEY = os.environ["SECRET_KEY"]\npassword = read_password()\n'],
  ['src/login.test.ts', "const password = 'hunter2';"],
  [
    'README.md',
    `export GITHUB_TOKEN=ghp_${'x'.repeat(36)}\n-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----`,
  ],
  ['install.js', `process.env.npm_config_electron_use_remote_checksums || '${RANDOM}'`],
])('%s with %j is no secret', (name, content) => {
  expect(kindOf(`site/${name}`, content)).toBeUndefined();
});
