import { copyFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { asFastAs, type Benchmark, GiB, MiB, peakOf, race, run, timesThatOf, waybill } from './measure';
import { emptyStore, manyFiles, noise, onlyFileIn, pairedSides, remove } from './samples';

const BASELINE = path.join(import.meta.dirname, 'baseline.py');

export const receive: Benchmark = async (report, later) => {
  const { codex, hermes } = await pairedSides(later);
  // A version manager's `python3` is a shell script, whose time is not Python's.
  const python = (await run(['python3', '-c', 'import sys; print(sys.executable)'])).stdout.trim();
  const out = path.join(codex.root, 'out');
  const unpacked = path.join(hermes.root, 'unpacked');
  const samples = {
    'one 1 GiB file': () => noise(codex, GiB),
    '10,000 files of 4 KiB': () => manyFiles(codex, 10_000),
  };
  for (const [name, make] of Object.entries(samples)) {
    const source = make();
    await waybill(codex, 'pack', source, '--out', out);
    const envelope = onlyFileIn(out);
    const clear = () => {
      emptyStore(hermes);
      remove(unpacked);
    };
    const times = await race(
      5,
      {
        ours: {
          prepare() {
            clear();
            copyFileSync(envelope, path.join(hermes.downloads, path.basename(envelope)));
          },
          work: () => waybill(hermes, 'receive'),
        },
        python: { prepare: clear, work: () => run([python, BASELINE, envelope, unpacked]) },
      },
      6 * statSync(envelope).size,
    );
    report(asFastAs(`Receive ${name}`, times.ours, ['Python', times.python], 1));
    remove(out, source);
  }
};

export const pack: Benchmark = async (report, later) => {
  const { codex } = await pairedSides(later);
  const out = path.join(codex.root, 'out');
  const zip = path.join(codex.root, 'out.zip');
  const source = noise(codex, GiB);
  const prepare = () => remove(out, zip);
  const times = await race(
    3,
    {
      ours: { prepare, work: () => waybill(codex, 'pack', source, '--out', out) },
      zip: {
        prepare,
        work: () => run(['sh', '-c', 'zip -q out.zip noise.bin && sha256sum out.zip'], { cwd: codex.root }),
      },
    },
    6 * GiB,
  );
  report(asFastAs('Pack and self-check 1 GiB', times.ours, ['zip + sha256sum', times.zip], 5));

  const log = Array.from(
    { length: 500_000 },
    (_, line) => `${line} GET /page/${line % 977} 200 ${line % 89} ms\n`,
  ).join('');
  await waybill(codex, 'pack', codex.write('server.log', log), '--out', out);
  const share = statSync(onlyFileIn(out)).size / log.length;
  report({
    work: 'Size of a packed log',
    waybill: `${(share * 100).toFixed(0)}%`,
    target: 'compressed',
    met: share < 0.5,
  });
};

export const memory: Benchmark = async (report, later) => {
  const { codex, hermes } = await pairedSides(later);
  async function measure(name: string, source: string, limit: number) {
    const sent = await peakOf(codex, 'send', source);
    remove(source);
    emptyStore(codex);
    const received = await peakOf(hermes, 'receive');
    emptyStore(hermes);
    const peaks = [sent, received].map(({ mebibytes }) => Math.round(mebibytes));
    const work = `Peak memory to send, and to receive, ${name}`;
    report({ work, waybill: `${peaks.join(', ')} MiB`, target: `under ${limit} MiB`, met: Math.max(...peaks) < limit });
    return { send: sent.ms, receive: received.ms };
  }
  for (const [name, bytes] of Object.entries({ '100 MiB': 100 * MiB, '1 GiB': GiB, '10 GiB': 10 * GiB })) {
    await measure(name, noise(codex, bytes), 200);
  }
  const few = await measure('10,000 files', manyFiles(codex, 10_000), 500);
  const many = await measure('100,000 files', manyFiles(codex, 100_000), 500);
  for (const command of ['send', 'receive'] as const) {
    report(timesThatOf(`Time to ${command} 100,000 files`, many[command], ['10,000', few[command]], 12));
  }
};
