import { randomUUID } from 'node:crypto';
import { appendFileSync, readdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { connectClient } from '../e2e/support/json-rpc';
import { connectAgent } from '../e2e/support/mcp';
import { must, type Side } from '../e2e/support/waybill';
import type { OperationName } from '../src/core/api';
import { type Benchmark, type Later, peakOf, race, run, time, waybill } from './measure';
import { crowd, manyFiles, pairedSides, remove } from './samples';

/* Every feature through every interface, on a small input and on ten times a usual one. */

const [FEW_FILES, MANY_FILES] = [10, 25_000];

interface Feature {
  command: string[];
  operation: [OperationName, Record<string, unknown>];
  /** Whether MCP has a tool of the operation's name and input. */
  hasTool?: boolean;
  prepare?: () => unknown;
  /** What does the same work without any check. */
  baseline?: [string, string[]];
}

async function openInterfaces(side: Side, later: Later) {
  const [rpc, agent] = [connectClient(side), await connectAgent(side)];
  later(rpc.leave);
  later(() => agent.client.close());
  await rpc.call('initialize', { watch: false });

  async function useTool(name: string, input: Record<string, unknown>) {
    const { isError, text } = await agent.use(name, input);
    if (isError) throw new Error(text);
  }

  return async ({ command, operation, hasTool, prepare, baseline }: Feature) => {
    const times = await race<string>(3, {
      command: { prepare, work: () => waybill(side, ...command) },
      'JSON-RPC': { prepare, work: () => rpc.call(...operation) },
      ...(hasTool && { MCP: { prepare, work: () => useTool(...operation) } }),
      ...(baseline && { baseline: { prepare, work: () => run(baseline[1]) } }),
    });
    const { baseline: theirs, ...ours } = times;
    return {
      waybill: Object.entries(ours)
        .map(([name, ms]) => `${name} ${time(ms)}`)
        .join(', '),
      baseline: baseline && theirs ? `${baseline[0]} ${time(theirs)}` : undefined,
    };
  };
}

export const features: Benchmark = async (report, later) => {
  for (const count of [FEW_FILES, MANY_FILES]) {
    const { codex, hermes } = await pairedSides(later);
    const measure = await openInterfaces(hermes, later);
    const source = manyFiles(codex, count);
    const { transferId: id } = await codex.json('send', source);
    await must(hermes, 'receive');
    const [dir, copy] = [path.join(hermes.root, 'saved'), path.join(hermes.root, 'copy')];
    await must(hermes, 'apply', id, copy);
    for (const name of readdirSync(source))
      appendFileSync(path.join(source, name, `${name === '0' ? '' : name + '0'}0.txt`), 'An edit\n');
    const { transferId: changes } = await codex.json('send', source, '--changes');
    await must(hermes, 'receive');

    const all: Record<string, Feature> = {
      '`save`': {
        command: ['save', id, dir],
        operation: ['save', { id, dir }],
        hasTool: true,
        prepare: () => remove(dir),
        baseline: ['`cp -r`', ['cp', '-r', source, dir]],
      },
      '`verify`': { command: ['verify', id], operation: ['verify', { id }], hasTool: true },
      '`diff` after one file in a hundred changed': {
        command: ['diff', changes, copy],
        operation: ['diff', { id: changes, dir: copy }],
        hasTool: true,
      },
      '`apply` of the same': {
        command: ['apply', changes, copy],
        operation: ['apply', { id: changes, dir: copy }],
        hasTool: true,
        prepare: () => hermes.run(['apply', changes, copy, '--undo']),
      },
    };
    for (const [name, feature] of Object.entries(all))
      report({ work: `${name}, ${count.toLocaleString('en')} files`, ...(await measure(feature)) });
  }

  const { codex, hermes } = await pairedSides(later);
  await crowd(codex, hermes, { transfers: 10_000, read: true });
  const measure = await openInterfaces(hermes, later);
  const search: Feature = { command: ['list', 'nowhere'], operation: ['list', { search: 'nowhere' }], hasTool: true };
  report({ work: 'A search of 10,000 transfers', ...(await measure(search)) });
  const { ms, mebibytes } = await peakOf(hermes, 'prune', '--older-than', '0s');
  report({ work: '`prune` of 10,000 transfers', waybill: `command ${time(ms)}, ${Math.round(mebibytes)} MiB` });
};

export const backlogs: Benchmark = async (report, later) => {
  const { codex, hermes } = await pairedSides(later);
  const rpc = connectClient(codex);
  later(rpc.leave);
  await rpc.call('initialize', { watch: false });
  async function timed(work: string, side: Side, ...command: string[]) {
    const { ms, mebibytes } = await peakOf(side, ...command);
    report({ work, waybill: `${time(ms)}, ${Math.round(mebibytes)} MiB` });
  }

  const away = `${hermes.downloads}.away`;
  renameSync(hermes.downloads, away);
  for (let count = 0; count < 5000; count++) await rpc.call('send', { note: randomUUID() });
  await timed('`receive` while 5,000 sends wait for an absent peer', codex, 'receive');
  renameSync(away, hermes.downloads);
  await timed('Handing those 5,000 off when it returns', codex, 'retry');

  remove(
    ...readdirSync(hermes.downloads)
      .slice(1000)
      .map((name) => path.join(hermes.downloads, name)),
  );
  await timed('Collecting and acknowledging 1,000 waiting arrivals', hermes, 'receive');
};
