import { execFileSync, spawnSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import yazl from 'yazl';
import { surveyOf } from '../selection/testing/surveys';
import { pack } from './pack';
import { buildEnvelope } from './testing/build';
import { digests, digestsIn, type Files, folderWith, receive } from './testing/scratch';

const FILES = { 'plan.md': '# Plan\n'.repeat(500), 'images/표지.png': randomBytes(300_000), empty: '' };

const lacks = (program: string, flag: string) => spawnSync(program, [flag]).status !== 0;

/** An envelope's name, and the files that a tool must zip to make it. */
function loose(): { name: string; files: Files } {
  const files: Files = {};
  const { name } = buildEnvelope({
    files: FILES,
    edit(entries) {
      for (const entry of entries) files[String(entry.name)] = entry.data ?? '';
      return entries;
    },
  });
  return { name, files };
}

async function expectAccepted(name: string, bytes: Buffer) {
  const { refusal, dir } = await receive({ name, bytes });
  expect(refusal).toBeUndefined();
  expect(digestsIn(dir)).toEqual(digests(FILES));
}

describe.skipIf(lacks('python3', '--version'))('Python', () => {
  test("the protocol page's script builds a valid envelope", async () => {
    const page = readFileSync(new URL('../../../docs/protocol.md', import.meta.url), 'utf8');
    const [, script = ''] = /```python\n(.*?)```/s.exec(page) ?? [];
    const cwd = folderWith({ ...FILES, 'envelope.py': script });
    const name = execFileSync('python3', ['envelope.py', ...Object.keys(FILES)], { cwd, encoding: 'utf8' }).trim();
    expect(name).toMatch(/^codex-to-hermes--/);
    await expectAccepted(name, readFileSync(join(cwd, name)));
  });

  test.each([
    ['a file', 'False'],
    ['a file', 'True'],
    ['a pipe', 'False'],
    ['a pipe', 'True'],
  ])('zipfile can write to %s, with force_zip64=%s', async (target, zip64) => {
    const { name, files } = loose();
    const script = `
import sys, zipfile
with zipfile.ZipFile(${target === 'a pipe' ? 'sys.stdout.buffer' : '"out.zip"'}, "w", zipfile.ZIP_DEFLATED) as archive:
    for path in sys.argv[1:]:
        with archive.open(path, "w", force_zip64=${zip64}) as entry:
            entry.write(open(path, "rb").read())`;
    const cwd = folderWith(files);
    const piped = execFileSync('python3', ['-c', script, ...Object.keys(files)], { cwd });
    await expectAccepted(name, target === 'a pipe' ? piped : readFileSync(join(cwd, 'out.zip')));
  });
});

describe.skipIf(lacks('zip', '-v') || lacks('unzip', '-v'))('Info-ZIP', () => {
  test.each(['-r out.zip', '-r0 out.zip', '-r9 -X out.zip', '-r -fz out.zip', '-r -fd out.zip', '-r -'])(
    'can make one with zip %s',
    async (flags) => {
      const { name, files } = loose();
      const cwd = folderWith(files);
      const piped = execFileSync('zip', ['-q', ...flags.split(' '), 'manifest.json', 'payload'], { cwd });
      await expectAccepted(name, flags.endsWith('-') ? piped : readFileSync(join(cwd, 'out.zip')));
    },
  );

  test('can unzip ours', async () => {
    const source = folderWith(FILES);
    const cwd = folderWith();
    const party = { name: 'codex', node: 'desk' };
    await pack(
      { transferId: randomUUID(), createdAt: new Date().toISOString(), sender: party, recipient: party },
      await surveyOf(
        readdirSync(source).map((name) => join(source, name)),
        {},
      ),
      { file: join(cwd, 'out.zip'), key: generateKeyPairSync('ed25519').privateKey, maxUnpackedBytes: 2 ** 30 },
    );
    execFileSync('unzip', ['-q', 'out.zip'], { cwd });
    expect([...digestsIn(join(cwd, 'payload')).values()].sort()).toEqual([...digests(FILES).values()].sort());
  });
});

test('the ZIP64 form that yazl gives a file past 4 GiB is accepted', async () => {
  const { name, files } = loose();
  const folder = folderWith(files);
  const zip = new yazl.ZipFile();
  for (const path of Object.keys(files)) zip.addFile(join(folder, path), path, { forceZip64Format: true });
  zip.end({ forceZip64Format: true, comment: '' });
  await expectAccepted(name, await buffer(zip.outputStream));
});
