import { generateKeyPairSync } from 'node:crypto';
import { copyFileSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import type { Transfer } from '../store/transfer';
import { problemOf } from '../system/errors';
import { pairedSides } from '../testing/sides';

const KEY = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
const onLinux = test.skipIf(process.platform !== 'linux');

/** codex, with a folder called `site` that holds these files. */
async function withSite(files: Record<string, string>) {
  const sides = await pairedSides();
  sides.codex.engine.env.HOME = sides.codex.root;
  for (const [name, content] of Object.entries(files)) sides.codex.write(`site/${name}`, content);
  const site = path.join(sides.codex.root, 'site');
  return { ...sides, site, at: (name: string) => path.join(site, name) };
}

const summary = ({ files, omitted }: Transfer) => ({
  files: files.map((file) => file.path),
  omitted: Object.fromEntries(omitted.map(({ path, why }) => [path, why])),
});

describe('secrets', () => {
  const PROJECT = { '.env': 'A=1', '.env.example': 'A=', deploy: KEY, 'main.py': 'x' };

  test('stay when their folder is sent, and both sides see which', async () => {
    const { codex, hermes, site } = await withSite(PROJECT);
    const sent = await codex.call('send', { paths: [site] });
    const expected = {
      files: ['site/.env.example', 'site/main.py'],
      omitted: { 'site/.env': 'secret', 'site/deploy': 'secret' },
    };
    expect([sent, ...(await hermes.receive()).received].map(summary)).toEqual([expected, expected]);
  });

  test('that are all of a folder leave nothing to send', async () => {
    const { codex, site } = await withSite({ '.env': 'A=1' });
    await expect(codex.call('send', { paths: [site] })).rejects.toMatchObject({ code: 'nothing-to-send' });
  });

  test('are refused when named or piped in, until the person says yes', async () => {
    const { codex, at } = await withSite(PROJECT);
    const paths = [at('.env')];
    await expect(codex.call('send', { paths })).rejects.toMatchObject({ code: 'secret' });
    const stdin = Readable.from([Buffer.from(KEY)]);
    await expect(codex.call('send', { stdinName: 'a.txt' }, { stdin })).rejects.toMatchObject({ code: 'secret' });
    expect(summary(await codex.call('send', { paths, includeSecrets: true })).files).toEqual(['.env']);
  });

  test('go for an agent by the setting alone, which says nothing for a person', async () => {
    const { codex, at } = await withSite(PROJECT);
    const paths = [at('.env')];
    const agent = { caller: 'agent' as const };
    await expect(codex.call('send', { paths, includeSecrets: true }, agent)).rejects.toMatchObject({
      code: 'withheld',
    });
    await codex.call('configure', { allowCredentials: true });
    expect((await codex.call('send', { paths }, agent)).fileCount).toBe(1);
    await expect(codex.call('send', { paths })).rejects.toMatchObject({ code: 'secret' });
  });

  onLinux('are known by any name that leads to them', async () => {
    const { codex, site, at } = await withSite({ 'config/dev': 'A=1', 'aws/credentials': 'x', 'aws/config': 'x' });
    symlinkSync('config/dev', at('.env'));
    symlinkSync(at('aws'), path.join(codex.root, '.aws'));
    symlinkSync(codex.write('.netrc', 'x'), at('notes'));
    expect(summary(await codex.call('send', { paths: [site], followLinks: true })).files).toEqual(['site/aws/config']);
    for (const name of ['.env', 'notes']) {
      await expect(codex.call('send', { paths: [at(name)] })).rejects.toMatchObject({ code: 'secret' });
    }
  });

  test('do not include a Python environment that is called .env', async () => {
    const { codex, site } = await withSite({ '.env/pyvenv.cfg': 'x' });
    expect(summary(await codex.call('send', { paths: [site] })).files).toEqual(['site/.env/pyvenv.cfg']);
  });

  onLinux("never include Waybill's own key, where it is linked from or as a copy", async () => {
    const { codex, site, at } = await withSite({ 'main.py': 'x' });
    const key = path.join(codex.home, 'secrets/key.pem');
    renameSync(key, at('kept'));
    symlinkSync(at('kept'), key);
    copyFileSync(key, at('backup'));
    expect(summary(await codex.call('send', { paths: [site], includeSecrets: true })).files).toEqual(['site/main.py']);
    await expect(codex.call('send', { paths: [key], includeSecrets: true })).rejects.toMatchObject({
      code: 'withheld',
    });
  });
});

describe('obstacles', () => {
  async function awkwardSite() {
    const sides = await withSite({ 'A.h': 'x', 'a.h': 'x', 'c\\x2d': 'x', fine: 'x' });
    writeFileSync(Buffer.concat([Buffer.from(sides.at('caf')), Buffer.from([0xe9])]), 'x');
    return sides;
  }

  onLinux('are all named in one refusal', async () => {
    const { codex, site } = await awkwardSite();
    const { code, fix, details } = problemOf(
      await codex.call('send', { paths: [site] }).catch((error: unknown) => error),
    );
    expect([code, fix, details?.join('\n')]).toEqual([
      'unsendable',
      expect.stringContaining('--skip-unsendable'),
      expect.stringMatching(/A\.h.*a\.h.*case.*\n.*x2d.*backslash.*\n.*caf.*UTF-8/),
    ]);
  });

  onLinux('can be skipped, and the preview says the same as the send', async () => {
    const { codex, site } = await awkwardSite();
    const omitted = {
      'site/a.h': 'name clashes with another',
      'site/c\\x2d': 'name is not allowed',
      'site/caf\ufffd': 'name is not UTF-8',
    };
    expect(await codex.call('preview', { paths: [site] })).toMatchObject({
      fileCount: 2,
      obstacles: Object.entries(omitted).map(([path, why]) => ({ path, why })),
      problem: { code: 'unsendable' },
    });
    const sent = await codex.call('send', { paths: [site], skipUnsendable: true });
    expect(summary(sent)).toEqual({ files: ['site/A.h', 'site/fine'], omitted });
  });

  test('that are mistyped names are never skipped', async () => {
    const { codex, at } = await withSite({ fine: 'x' });
    const sending = codex.call('send', { paths: ['fine', 'one', 'two'].map(at), skipUnsendable: true });
    await expect(sending).rejects.toMatchObject({ code: 'file-missing', advice: { details: { length: 2 } } });
  });

  async function changingSite() {
    const sides = await withSite({ 'a.log': 'x', 'b.tmp': 'x', fine: 'x' });
    sides.codex.engine.bus.subscribe((event) => {
      if (event.type !== 'started') return;
      writeFileSync(sides.at('a.log'), '');
      rmSync(sides.at('b.tmp'), { force: true });
    });
    return sides;
  }

  test('that are changing files are named together too', async () => {
    const { codex, site } = await changingSite();
    const sending = codex.call('send', { paths: [site] });
    await expect(sending).rejects.toMatchObject({ code: 'file-changed', advice: { details: { length: 2 } } });
  });

  test('that are changing files can be skipped too', async () => {
    const { codex, site } = await changingSite();
    expect(summary(await codex.call('send', { paths: [site], skipUnsendable: true }))).toEqual({
      files: ['site/fine'],
      omitted: { 'site/a.log': 'changed while being packed', 'site/b.tmp': 'changed while being packed' },
    });
  });
});

test('a send from which everything is left out is refused', async () => {
  const { codex, at } = await withSite({ 'a.log': 'x' });
  await expect(codex.call('send', { paths: [at('a.log')], exclude: ['*.log'] })).rejects.toThrow(
    /a\.log \(excluded\).*--exclude/,
  );
});

test('a preview counts, lists secrets that would go, knows the size limit, and stores nothing', async () => {
  const { codex, site } = await withSite({ '.env': 'A=1', '.gitignore': 'out\n', 'out/1': 'x', 'out/2': 'x' });
  await codex.call('configure', { maxUnpackedBytes: 6 });
  expect(await codex.call('preview', { paths: [site], includeSecrets: true })).toMatchObject({
    fileCount: 2,
    totalBytes: 7,
    omitted: [{ path: 'site/out', why: 'ignored by Git' }],
    secrets: [{ path: 'site/.env', kind: 'an environment file' }],
    problem: { code: 'too-large' },
  });
  expect((await codex.call('list', {})).total).toBe(0);
});

test('endless standard input is cut off at the size limit, and nothing of it is kept', async () => {
  const { codex } = await pairedSides();
  await codex.call('configure', { maxUnpackedBytes: 100_000 });
  const stdin = new Readable({ read: () => void stdin.push(Buffer.alloc(10_000)) });
  await expect(codex.call('send', { stdinName: 'yes.txt' }, { stdin })).rejects.toMatchObject({ code: 'too-large' });
  expect(readdirSync(path.join(codex.home, '.work/staging'))).toEqual([]);
});

test('a database that is in use goes only with its log', async () => {
  const { codex, site, at } = await withSite({ 'live.db': 'pages', 'live.db-wal': 'commits' });
  await expect(codex.call('send', { paths: [at('live.db')] })).rejects.toMatchObject({ code: 'database-open' });
  for (const paths of [[at('live.db'), at('live.db-wal')], [site]])
    expect(await codex.call('send', { paths })).toMatchObject({ fileCount: 2 });
  writeFileSync(at('live.db-wal'), '');
  expect(await codex.call('send', { paths: [at('live.db')] })).toMatchObject({ fileCount: 1 });
});
