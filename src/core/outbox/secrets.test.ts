import fc from 'fast-check';
import { expect, test } from 'vitest';
import { credentialKind } from './secrets';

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
