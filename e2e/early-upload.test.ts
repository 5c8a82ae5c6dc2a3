import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { invoke } from '../src/core/api';
import { createEngine } from '../src/core/create-engine';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must } from './support/waybill';

const SIZE = 24 * 2 ** 20;

/** Preloaded into the command: its commit waits until a file called `go` exists. */
const HOLD_COMMIT = `
const fs = require('node:fs');
const { rename } = fs.promises;
fs.promises.rename = async (from, to) => {
  while (to.includes('/outbox/') && !fs.existsSync('go')) await require('node:timers/promises').setTimeout(20);
  return rename(from, to);
};`;

describe.skipIf(!available('tailnet'))('an envelope that leaves while it is packed', { timeout: 180_000 }, () => {
  const network = useTailnet();

  /** Returns once nearly all of it has crossed, with the commit still to come. */
  async function allButCommitted() {
    const { codex, hermes } = await network.pairedMachines();
    const bytes = randomBytes(SIZE);
    codex.env.NODE_OPTIONS = `--require ${codex.write('hold.cjs', HOLD_COMMIT)}`;
    const sending = codex.spawn('send', codex.write('disk.img', bytes));
    delete codex.env.NODE_OPTIONS;
    await expect.poll(() => codex.node.txBytesTo(hermes.node), { timeout: 90_000 }).toBeGreaterThan(SIZE * 0.9);
    expect(await hermes.json<'receive'>('receive')).toMatchObject({ received: [], quarantined: [], pending: [] });
    return { codex, hermes, bytes, sending };
  }

  test('arrives only after its commit, and crosses once', async () => {
    const { codex, hermes, bytes, sending } = await allButCommitted();
    codex.write('go', '');
    expect(await once(sending, 'exit')).toEqual([0, null]);
    const [received] = (await hermes.json<'receive'>('receive')).received;
    expect(readFileSync(path.join(received?.payloadDir ?? '', 'disk.img')).equals(bytes)).toBe(true);
    expect(await codex.node.txBytesTo(hermes.node)).toBeLessThan(SIZE * 1.5);
  });

  test('never arrives if the sender is killed first', async () => {
    const { codex, hermes, sending } = await allButCommitted();
    sending.kill('SIGKILL');
    await once(sending, 'exit');
    const after = await codex.json('send', '--note', 'after');
    await must(hermes, 'receive');
    for (const side of [codex, hermes])
      expect((await side.json<'list'>('list')).transfers).toMatchObject([{ transferId: after.transferId }]);
  });

  test('never arrives if a file changes under it, and the next try has another ID', async () => {
    const { codex, hermes } = await network.pairedMachines();
    const engine = createEngine(codex.env);
    onTestFinished(engine.scheduler.stop);
    const paths = [codex.write('a.img', randomBytes(SIZE)), codex.write('b.log', 'first line\n')];
    const ids: string[] = [];
    const unsubscribe = engine.bus.subscribe((event) => {
      if (event.type === 'started' && ids.push(event.transferId) === 1) writeFileSync(paths[1] ?? '', 'another line\n');
    });
    await expect(invoke(engine, 'send', { paths })).rejects.toMatchObject({ code: 'file-changed' });
    await invoke(engine, 'send', { paths });
    unsubscribe();
    expect(new Set(ids).size).toBe(2);
    expect(await hermes.json<'receive'>('receive')).toMatchObject({
      received: [{ transferId: ids[1] }],
      quarantined: [],
    });
  });
});
