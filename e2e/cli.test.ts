import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { available } from './support/needs';
import { must, openSide, pair, startSide } from './support/waybill';

async function twoSides() {
  const [codex, hermes] = await Promise.all([startSide('codex'), startSide('hermes')]);
  for (const side of [codex, hermes]) onTestFinished(side.close);
  await pair(codex, hermes);
  return { codex, hermes };
}

describe('the command', () => {
  test('reports wrong use as one JSON value with status 2', async () => {
    const side = openSide('new');
    onTestFinished(side.close);
    const uses = [
      ['send', 'plan.md'],
      ['sned'],
      ['show'],
      ['init'],
      ['init', '--name', 'a b'],
      ['prune', '--older-than', 'soon'],
      ['get', 'build.log'],
    ];
    const results = await Promise.all(uses.map((args) => side.json(...args)));
    expect(results.map(({ status, error }) => `${String(status)} ${error?.code ?? ''}`)).toEqual(
      ['not-set-up', 'bad-usage', 'bad-usage', 'name-needed', 'bad-input', 'bad-usage', 'bad-usage'].map(
        (code) => `2 ${code}`,
      ),
    );
    expect((await side.run(['sned'])).stderr).toContain('Did you mean');
    expect(await side.run(['--help'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Exit status') as string,
    });
  });

  test("writes JSON in ASCII, and shows a peer's control characters as text", async () => {
    const { codex, hermes } = await twoSides();
    const note = '안녕\x1b[2J\nArrived intact at hermes\u202e';
    const { transferId } = await codex.json('send', codex.write('invoice\u202efdp.exe', 'x'), '--note', note);
    const json = (await hermes.run(['receive', '--json'])).stdout;
    expect(json).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(json)).toMatchObject({ received: [{ note }] });

    for (const args of [['receive'], ['list'], ['read', transferId]]) {
      const { stdout } = await hermes.run(args);
      expect(stdout).toContain('안녕<U+001B>[2J');
      expect(stdout).not.toMatch(/^Arrived intact at hermes|\u202e|[^\P{Cc}\n]/mu);
    }
  });

  test('says handed off, never received, until the peer has answered', async () => {
    const { codex } = await twoSides();
    const { status, stdout } = await codex.run(['send', '--note', 'memo']);
    expect([status, stdout]).toEqual([
      0,
      expect.stringContaining('Handed off. hermes has not confirmed receiving it yet.'),
    ]);
    expect(await codex.json('send', '--note', 'memo', '--wait', 'read', '--timeout', '0')).toMatchObject({
      status: 3,
      error: { code: 'timed-out' },
    });
  });

  test('takes a note that looks like an option as a note', async () => {
    const { codex } = await twoSides();
    expect(await codex.json('send', '--note', '-Very urgent')).toMatchObject({ status: 0, note: '-Very urgent' });
    expect((await codex.run(['send', '--note', '--json'])).stdout).toContain('Handed off');
  });

  test('tells of acks and reviews in words, and reads settings with their units', async () => {
    const { codex, hermes } = await twoSides();
    const { transferId } = await hermes.json<'review'>('review', hermes.write('plan.md', 'draft'), '--timeout', '0');
    expect((await hermes.run(['list'])).stdout).toMatch(/\[review, round 1\] plan.md\nNothing is watching/);
    await must(codex, 'receive');
    expect((await hermes.run(['receive'])).stdout).toContain('Arrived intact at codex');
    expect((await codex.run(['reply', transferId, '--note', 'Looks good'])).stderr).toContain('That was no verdict');
    expect(await codex.json('config', 'maxUnpackedBytes', '2', 'GiB')).toMatchObject({ maxUnpackedBytes: 2 ** 31 });
    expect(await codex.json('config', 'notifications', 'maybe')).toMatchObject({ status: 2 });
  });

  test('runs a review by hand, and the whole loop with --revise', async () => {
    const { codex, hermes } = await twoSides();
    const plan = hermes.write('plan.md', 'draft');
    const first = await hermes.json<'review'>('review', plan, '--timeout', '0');
    expect(first).toMatchObject({ status: 3, outcome: 'waiting' });
    await must(codex, 'receive');
    await must(codex, 'reply', first.transferId, '--verdict', 'clean', '--finding', 'major: plan.md:1: $(no) rollback');

    hermes.write(
      'revise.cjs',
      `fs = require('fs'); fs.writeFileSync('plan.md', JSON.parse(fs.readFileSync(0)).findings[0].message)`,
    );
    const loop = hermes.json<'review'>('review', plan, '--revise', `"${process.execPath}" revise.cjs`);
    const secondRound = async () =>
      (await codex.json<'receive'>('receive')).unread.find(({ thread }) => thread?.round === 2);
    await expect.poll(secondRound).toBeDefined();
    const { transferId = '', payloadDir } = (await secondRound()) ?? {};
    expect(readFileSync(path.join(payloadDir ?? '', 'plan.md'), 'utf8')).toBe('$(no) rollback');
    await must(codex, 'reply', transferId, '--verdict', codex.write('verdict.json', '\ufeff{"status": "clean"}'));
    expect(await loop).toMatchObject({
      status: 0,
      outcome: 'clean',
      round: 2,
      threadId: first.transferId,
      changed: [],
    });
  });

  test.skipIf(!available('posix'))(
    'keeps settings apart from the store without WAYBILL_HOME, both private',
    async () => {
      const side = openSide('plain', { env: { WAYBILL_HOME: '' } });
      onTestFinished(side.close);
      await must(side, 'init', '--name', 'codex');
      await must(side, 'peer', 'add', 'hermes', '--folder', side.downloads);
      const { dir } = await side.json('send', '--note', 'memo');
      expect(path.relative(side.root, dir)).toMatch(/^Waybill\/outbox\//);
      expect(readdirSync(path.join(side.root, 'Waybill')).sort()).toEqual(['.index', '.work', 'outbox', 'store.json']);
      expect(statSync(path.dirname(dir)).mode & 0o077).toBe(0);
      expect(await side.json('config', 'watch')).toMatchObject({ watch: [side.downloads] });
    },
  );
});
