import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { JSONRPCClient, type JSONRPCResponse } from 'json-rpc-2.0';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ensureTailscale } from '../../scripts/setup/tailscale';
import { buildEnvelope, type Recipe } from '../../src/core/envelope/testing/build';
import { keyFileOf } from '../../src/core/settings/places';
import { loadKey } from '../../src/core/settings/trust';
import { readReceipt } from '../../src/core/store/record';
import { unlessMissing } from '../../src/core/system/files';
import { cardsOf, startApp } from '../support/app';
import { startDesktop } from '../support/desktop';
import { available } from '../support/needs';
import { useTailnet } from '../support/network';
import { audit, recordsOf } from './support/audit';
import { type Ledger, openLedger, SHAPES } from './support/ledger';
import { dice, report, sizeOf, tally } from './support/plan';

const RECEIVERS = 3;

const DAMAGE: Recipe[] = [
  { edit: (entries) => entries.map((entry, n) => (n ? { ...entry, data: '# Plot\n' } : entry)) },
  { edit: (entries) => entries.map((entry) => ({ ...entry, stated: { crc: 1 } })) },
  { edit: (entries) => entries.slice(0, 1) },
  { edit: (entries) => [...entries, { name: 'payload/extra.sh', data: 'exit' }] },
  { tamper: { note: 'added later' } },
  { files: { '../escape.txt': 'out' } },
];

/** Through one `waybill serve`, since a thousand commands would spend their time starting. */
async function sendMany({ from, prepare }: Ledger, count: number): Promise<void> {
  const child = from.spawn('serve');
  const client = new JSONRPCClient((message) => void child.stdin?.write(`${JSON.stringify(message)}\n`));
  createInterface(child.stdout as NodeJS.ReadableStream).on('line', (line) =>
    client.receive(JSON.parse(line) as JSONRPCResponse),
  );
  await client.request('initialize', { watch: false });
  for (let sent = 0; sent < count; sent++) {
    const { note, entry, folder } = prepare(sent % 25 ? SHAPES.memo : SHAPES.many);
    expect(await client.request('send', { paths: [folder], note })).toMatchObject({ state: 'handedOff' });
    entry.accepted = true;
  }
  child.stdin?.end();
  await once(child, 'exit');
}

describe.skipIf(!available('tailnet') || !available('tray'))('a crowd of envelopes', () => {
  const network = useTailnet();

  test('is stored exactly once while the app, watch and receive share the store and `file get` races them', async () => {
    const { codex, hermes } = await network.pairedMachines();
    const ledger = openLedger(codex, hermes, dice());
    const tailscale = path.join(await ensureTailscale(), 'tailscale');
    const desktop = await startDesktop();
    onTestFinished(desktop.close);
    const app = await startApp(hermes, desktop);
    onTestFinished(app.close);
    const [page, watcher] = await Promise.all([app.page(), hermes.watch()]);

    // The app's engine and `watch` sleep until everything is waiting, and wake together.
    const metrics = () => app.electron.evaluate(({ app }) => app.getAppMetrics());
    const workers = async () => (await metrics()).filter(({ serviceName }) => serviceName === 'node.mojom.NodeService');
    await expect.poll(workers).toHaveLength(1);
    const sleepers = [watcher, ...(await workers())];
    const signalAll = (signal: NodeJS.Signals) => sleepers.map(({ pid }) => process.kill(pid, signal));
    const envelopes = sizeOf('envelopes');
    const damaged = Array.from({ length: envelopes / 10 }, (_, n) => {
      const whole = buildEnvelope({
        sender: { name: 'codex', node: codex.node.name },
        recipient: { name: 'hermes', node: hermes.node.name },
        key: loadKey(keyFileOf(codex.home)),
        ...DAMAGE[n % (DAMAGE.length + 1)],
      });
      const cutShort = n % (DAMAGE.length + 1) === DAMAGE.length;
      return { ...whole, cutShort, file: codex.write(whole.name, whole.bytes.subarray(0, cutShort ? -40 : undefined)) };
    });
    signalAll('SIGSTOP');
    try {
      await sendMany(ledger, envelopes - damaged.length);
      await codex.node.cli('file', 'cp', ...damaged.map(({ file }) => file), `${hermes.node.name}:`);
    } finally {
      signalAll('SIGCONT');
    }

    const started = performance.now();
    const stored = () => recordsOf(hermes, 'inbox').length + recordsOf(hermes, 'quarantine').length;
    const receiveUntilDone = async () => {
      const reports = [];
      do {
        reports.push(await hermes.json<'receive'>('receive'));
        // One that is cut short counts as still growing until it has rested for a minute.
        for (const { name } of damaged.filter(({ cutShort }) => cutShort))
          unlessMissing(() => utimesSync(path.join(hermes.downloads, name), 1e9, 1e9));
      } while (stored() < envelopes && performance.now() - started < 600_000);
      return reports;
    };
    const receiving = Promise.all(Array.from({ length: RECEIVERS }, receiveUntilDone));
    await expect.poll(stored, { interval: 20 }).toBeGreaterThan(envelopes / 20);
    const racer = spawn(tailscale, [`--socket=${hermes.node.socket}`, 'file', 'get', '--loop', hermes.downloads]);
    onTestFinished(() => void racer.kill());
    const reports = (await receiving).flat();
    const seconds = Math.round((performance.now() - started) / 1000);

    const watchPeakMiB = Math.round(
      Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${watcher.pid}/status`, 'utf8'))?.[1]) / 1024,
    );
    await cardsOf(page).first().waitFor();
    await Promise.all([watcher.stop(), app.close(), racer.kill() && once(racer, 'exit')]);
    expect(reports.flatMap(({ error, problems }) => error ?? problems)).toEqual([]);
    const received = reports.flatMap((each) => each.received.map(({ transferId }) => transferId));
    expect(new Set(received).size).toBe(received.length);
    await audit(
      ledger,
      damaged.map(({ transferId }) => transferId),
    );
    expect(watchPeakMiB).toBeLessThan(400);
    const routes = recordsOf(hermes, 'inbox').map((record) =>
      readReceipt(record)?.source.startsWith('taildrop:') ? 'fromTaildrop' : 'fromDownloads',
    );
    report('Crowd', { envelopes, seconds, ...tally(routes), byReceive: received.length, watchPeakMiB });
  });
});
