import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { must, pair, startSide } from './support/waybill';

async function twoSides() {
  const [codex, hermes] = await Promise.all([startSide('codex'), startSide('hermes')]);
  for (const side of [codex, hermes]) onTestFinished(side.close);
  await pair(codex, hermes);
  const send = async (...args: string[]) => (await codex.json('send', ...args)).transferId;
  return { codex, hermes, send };
}

test('cat prints the bytes that arrived or the note, and path says where a file is', async () => {
  const { codex, hermes, send } = await twoSides();
  const bytes = randomBytes(200_000);
  codex.write('site/img/logo.bin', bytes);
  const id = await send('site', '-m', 'For the post');
  await must(hermes, 'receive');

  const file = (await hermes.run(['path', id, 'site/img/logo.bin'])).stdout.trim();
  expect(readFileSync(file).equals(bytes)).toBe(true);
  expect((await hermes.run(['path', id, 'img/'])).stdout.trim()).toBe(path.dirname(file));
  expect(await hermes.json('cat', id, 'missing')).toMatchObject({ status: 2, error: { code: 'no-such-file' } });
  expect((await hermes.json('show', id)).state).toBe('unpacked');

  writeFileSync(file, 'edited');
  const { stdout } = hermes.spawn('cat', id, 'img/logo.bin');
  expect(stdout && (await buffer(stdout)).equals(bytes)).toBe(true);
  expect((await hermes.run(['cat', id])).stdout).toBe('For the post\n');
  expect((await hermes.json('show', id)).state).toBe('read');
});

test('save says that changes are not the whole folder, and diff ends a Windows file’s last line cleanly', async () => {
  const { codex, hermes, send } = await twoSides();
  codex.write('site/a.txt', 'one\r\n');
  const whole = await send('site');
  codex.write('site/a.txt', 'two\r\n');
  const changes = await send('site', '--changes');
  await must(hermes, 'receive');
  expect((await hermes.run(['save', whole, '.'])).stderr).toBe('');
  expect((await hermes.run(['save', changes, 'part'])).stderr).toContain('only the files that changed');
  expect((await hermes.run(['diff', changes, 'site'])).stdout).toMatch(/\n-one\n\+two\n$/);
});

test('each of several recipients gets a transfer of its own, and an unknown one stops them all', async () => {
  const { codex, hermes } = await twoSides();
  const claude = await startSide('claude');
  onTestFinished(claude.close);
  await pair(codex, claude);
  expect(await codex.json('send', '-m', 'Hi', '--to', 'hermes', '--to', 'nobody')).toMatchObject({ status: 2 });
  const input = 'line\n'.repeat(100_000);
  const sent = await codex.run(['send', '-', '--json', '--to', 'hermes', '--to', 'claude', '--to', '헤르메스'], input);
  expect(JSON.parse(sent.stdout)).toMatchObject({ transfers: [{ peer: 'hermes' }, { peer: 'claude' }] });
  for (const side of [hermes, claude]) {
    expect((await side.json<'receive'>('receive')).received).toMatchObject([{ totalBytes: input.length }]);
  }
});

test('wait --next gives each arrival once, even those that come together, and none from before', async () => {
  const { hermes, send } = await twoSides();
  await send('-m', 'before');
  await must(hermes, 'receive');
  const ids = [await send('-m', 'one'), await send('-m', 'two')];
  const next = (seconds: string) => hermes.json('wait', '--next', '--from', 'codex', '--timeout', seconds);
  expect([(await next('30')).transferId, (await next('30')).transferId].sort()).toEqual(ids);
  expect(await next('0')).toMatchObject({ status: 3, error: { code: 'timed-out' } });
});

test('list narrows by glob and time, and its IDs feed read, which does all that it can', async () => {
  const { codex, hermes, send } = await twoSides();
  const ids = [await send(codex.write('a.pdf', 'a'), '-m', 'Ready?'), await send(codex.write('a.pdf.txt', 'b'))];
  await must(hermes, 'receive');
  const listed = async (...args: string[]) => (await hermes.run(['list', '--ids', ...args])).stdout.split('\n').sort();
  expect(await Promise.all([listed('*.PDF'), listed('--since', '1h'), listed('--since', '2999-01-01')])).toEqual([
    ['', ids[0]],
    ['', ...ids],
    [''],
  ]);
  expect((await hermes.run(['list', 'ready?'])).stdout).toContain('a.pdf "Ready?"');
  expect(await hermes.json('read', 'nothing', ...ids)).toMatchObject({
    status: 2,
    transfers: [{ state: 'read' }, { state: 'read' }],
    failed: [{ id: 'nothing', problem: { code: 'unknown-id' } }],
  });
});

test('what verify and receive say of a sent or deleted transfer claims no more than is so', async () => {
  const { codex, hermes, send } = await twoSides();
  const id = await send('-m', 'Hello');
  expect((await codex.run(['verify', id])).stdout).toContain('says nothing of what arrived');
  for (const command of [['receive'], ['delete', id]]) await must(hermes, ...command);
  await must(codex, 'resend', id);
  expect((await hermes.run(['receive'])).stdout).toContain('was dropped, since it was deleted here');
});
