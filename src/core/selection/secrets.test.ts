import { generateKeyPairSync } from 'node:crypto';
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
