import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { connectClient } from '../e2e/support/json-rpc';
import { connectAgent } from '../e2e/support/mcp';
import { must, type Side } from '../e2e/support/waybill';
import type { OperationName } from '../src/core/api';
import { type Benchmark, type Later, peakOf, race, run, time, waybill } from './measure';
import { crowd, manyFiles, pairedSides, remove } from './samples';

/* Every feature through every interface, on a small input and on ten times a usual one. */

export const FEW_FILES = 10;
export const MANY_FILES = 25_000;

type UseTool = (name: string, input: Record<string, unknown>) => Promise<{ transferId?: string }>;

interface Feature {
  command: string[];
  operation: [OperationName, Record<string, unknown>];
  /** Whether MCP has a tool of the operation's name and input. */
  hasTool?: boolean;
  /** Or the same work by other tools. */
  byAgent?: (use: UseTool) => Promise<unknown>;
  prepare?: () => unknown;
  /** What does the same work without any check. */
  baseline?: [string, string[]];
}

async function openInterfaces(side: Side, later: Later) {
  const rpc = connectClient(side);
  const agent = await connectAgent(side);
  later(rpc.leave);
  later(() => agent.client.close());
  await rpc.call('initialize', { watch: false });

  const useTool: UseTool = async (name, input) => {
    const result = await agent.use(name, input);
    if (result.isError) throw new Error(result.text);
    return result;
  };

  return async ({ command, operation, hasTool, byAgent, prepare, baseline }: Feature) => {
    const times = await race<string>(3, {
      command: { prepare, work: () => waybill(side, ...command) },
      'JSON-RPC': { prepare, work: () => rpc.call(...operation) },
      ...(hasTool && { MCP: { prepare, work: () => useTool(...operation) } }),
      ...(byAgent && { MCP: { prepare, work: () => byAgent(useTool) } }),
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
    const dir = path.join(hermes.root, 'saved');
    const copy = path.join(hermes.root, 'copy');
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
      'Making a working copy': {
        command: ['apply', id, dir],
        operation: ['apply', { id, dir }],
        hasTool: true,
        prepare: () => remove(dir),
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

/** What needs the peer to answer, with a watcher there. The peers are on one disk, so this is Waybill's own time. */
export const exchanges: Benchmark = async (report, later) => {
  for (const count of [FEW_FILES, MANY_FILES]) {
    const { codex, hermes } = await pairedSides(later);
    const measure = await openInterfaces(codex, later);
    const source = manyFiles(codex, count);
    const shared = manyFiles(hermes, count);
    const work = path.join(hermes.root, 'work');
    mkdirSync(work);
    await must(hermes, 'peer', 'share', 'codex', shared, '--as', 'tree');
    await must(
      hermes,
      'peer',
      'on-arrival',
      'codex',
      '--work',
      work,
      '--',
      'sh',
      '-c',
      'echo more >> 0/0.txt; echo Done',
    );
    await hermes.watch();
    const { transferId: id } = await codex.json('ask', 'Edit it', source, '--apply');
    const paths = [source];
    const edit = () => appendFileSync(path.join(source, '0/1.txt'), 'An edit\n');
    const dir = path.join(codex.root, 'got');

    const all: Record<string, Feature> = {
      '`send --dry-run`': { command: ['send', source, '--dry-run'], operation: ['preview', { paths }] },
      '`send --changes` of one file': {
        command: ['send', source, '--changes'],
        operation: ['send', { paths, changes: true }],
        hasTool: true,
        prepare: edit,
      },
      '`ask --apply`, with an instant worker': {
        command: ['ask', 'Edit it', source, '--apply'],
        operation: ['ask', { note: 'Edit it', paths, apply: true }],
        async byAgent(use) {
          const task = await use('ask', { note: 'Edit it', paths });
          const reply = await use('wait', { id: task.transferId, for: 'reply' });
          await use('apply', { id: reply.transferId, dir: source });
        },
        prepare: edit,
      },
      '`show --conversation`': {
        command: ['show', id, '--conversation'],
        operation: ['showConversation', { id }],
        byAgent: (use) => use('conversation', { id }),
      },
      '`project list`': { command: ['project', 'list'], operation: ['projects', {}], hasTool: true },
      '`get --list`': {
        command: ['get', 'hermes:tree', '--list'],
        operation: ['listShared', { from: 'hermes', path: 'tree' }],
        byAgent: (use) => use('get', { from: 'hermes', path: 'tree', list: true }),
      },
      '`get` of the folder': {
        command: ['get', 'hermes:tree', dir],
        operation: ['get', { from: 'hermes', path: 'tree', dir }],
        hasTool: true,
        prepare: () => remove(dir),
      },
    };
    for (const [name, feature] of Object.entries(all))
      report({ work: `${name}, ${count.toLocaleString('en')} files`, ...(await measure(feature)) });
  }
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
