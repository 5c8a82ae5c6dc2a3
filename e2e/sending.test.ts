import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { available } from './support/needs';
import { pair, type Side, startSide } from './support/waybill';

const onPosix = test.skipIf(!available('posix'));
let codex: Side, hermes: Side;

beforeAll(async () => {
  [codex, hermes] = await Promise.all([startSide('codex'), startSide('hermes')]);
  await pair(codex, hermes);
});
afterAll(() => Promise.all([codex.close(), hermes.close()]));

test.each([
  ['send', 'project'],
  ['pack', 'another-project', '--out', 'packed'],
])('%s says that a secret stayed, and how to send it', async (...args) => {
  for (const name of ['.env', 'main.py']) codex.write(`${args[1]}/${name}`, 'x');
  const { status, stdout, stderr } = await codex.run(args);
  expect([status, stdout + stderr]).toEqual([0, expect.stringMatching(/project\/\.env +secret\n.*--include-secrets/)]);
});

test('a dry run lists what would go and stay with sizes, and each option sends what the send said that it would', async () => {
  const files = { '.gitignore': 'dist/\n*.log\n', 'dist/a.js': '12345', 'dist/b.js': '678', 'run.log': 'x' };
  for (const [name, text] of Object.entries(files)) codex.write(`site/${name}`, text);
  const { status, stdout } = await codex.run(['send', 'site', '--dry-run']);
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(
      /1 file.*\n +12 B +site\/\.gitignore\nWould stay:\n +8 B +site\/dist\/ +ignored by Git, 2 files/,
    ),
  ]);
  expect((await codex.run(['send', 'site'])).stdout).toMatch(
    /Left out:\n +site\/dist\/ .*\n.*run\.log.*\n.*--no-gitignore/,
  );
  expect((await codex.run(['send', 'site'])).stdout).toContain('as last time');
  expect(await codex.json('send', 'site', '--no-gitignore')).toMatchObject({ fileCount: 4 });
  expect(await codex.json('send', 'site', '--include', 'dist')).toMatchObject({ fileCount: 3 });
});

test('--include-secrets and --relative reach the envelope', async () => {
  codex.write('app/config/.env', 'x');
  const { files } = await codex.json('send', 'app/config/.env', '--include-secrets', '--relative');
  expect(files).toMatchObject([{ path: 'app/config/.env' }]);
});

onPosix('a refusal gives each obstacle a line, and its advice works', async () => {
  for (const name of ['a\\1', 'b\\2', 'fine']) codex.write(`units/${name}`, 'x');
  const { status, stderr } = await codex.run(['send', 'units']);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/--skip-unsendable.*\n .*a\\1.*\n .*b\\2.*\n$/)]);
  expect(await codex.json('send', 'units', '--skip-unsendable')).toMatchObject({
    fileCount: 1,
    omitted: { length: 2 },
  });
});

onPosix('a pipe is sent under the name given, and a private file is saved as one', async () => {
  const pipe = path.join(codex.root, 'pipe');
  execFileSync('mkfifo', [pipe]);
  chmodSync(codex.write('diary', 'x'), 0o600);
  const [{ transferId }] = await Promise.all([
    codex.json('send', pipe, 'diary', '--name', 'out.log'),
    writeFile(pipe, 'piped'),
  ]);
  await hermes.run(['receive']);
  await hermes.run(['save', transferId, 'saved']);
  expect(readFileSync(path.join(hermes.root, 'saved/out.log'), 'utf8')).toBe('piped');
  expect(statSync(path.join(hermes.root, 'saved/diary')).mode & 0o777).toBe(0o600);
});

onPosix('Ctrl-C ends the wait for a pipe that nothing writes to', async () => {
  execFileSync('mkfifo', [path.join(codex.root, 'silent')]);
  const child = codex.spawn('send', 'silent');
  const staged = () => readdirSync(path.join(codex.home, '.work/staging'), { recursive: true }).join();
  await vi.waitFor(() => expect(staged()).toContain('input-0'), 30_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([3, null]);
});

test.each([
  ['send', '--note', 'one', '--note', 'two'],
  ['send', '--note', 'memo', '--gitignore'],
  ['send', '--note', 'memo', '--no-gitignore'],
  ['send', '-', '--dry-run'],
  ['send', '-', '-'],
  ['init', 'codex', '--name', 'claude'],
  ['pack', '--note', 'memo', '--out', 'here', '--to', 'hermes', '--to', 'claude'],
  ['review', 'plan.md', '--fresh', '--thread', 'abcdef12'],
  ['peer', 'on-arrival', 'hermes', '--prompt', 'Summarise', '--off'],
])('an option is never dropped silently: %s %s %s …', async (...args) => {
  expect(await codex.json(...args)).toMatchObject({ status: 2, error: { code: 'bad-usage' } });
});

test('a throw that nothing catches still ends in one JSON value', async () => {
  // Thrown from a timer once the command is running, as a library's callback would.
  const timer = "setInterval(() => { if (process.listenerCount('SIGINT')) throw new RangeError('out of range'); }, 5);";
  const side = await startSide('broken');
  side.env.NODE_OPTIONS = `--require ${JSON.stringify(side.write('throw.cjs', timer))}`;
  const { status, stdout, stderr } = await side.run(['wait', '--next', '--json']).finally(side.close);
  expect([status, JSON.parse(stdout), stderr]).toMatchObject([1, { error: { message: 'out of range' } }, '']);
});
