import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Command } from 'commander';
import { type Input, invoke, type OperationName } from '../../core/api';
import { startWatching } from '../../core/daemon/watch';
import type { ArrivalRule } from '../../core/settings/schema';
import { openTrialSide, sendDamaged } from '../../core/trial';
import type { Engine } from '../../core/engine';
import { refused } from '../../core/system/errors';
import { removeTree } from '../../core/system/files';
import { shortId } from '../../core/text/format';
import { diffText } from '../render/diff';
import { lines } from '../render/layout';
import { headline, omittedText, standing } from '../render/transfer';
import type { Session } from '../session';

const PROJECT = {
  'README.md': '# Greeter\n',
  'src/greet.js': "console.log('Helo, world');\n",
  '.env': 'API_TOKEN=made-up\n',
};
const FIXED = "console.log('Hello, world');\n";

/** No model is involved: this does the one thing that the walk-through asks of it. */
const STAND_IN = `require('node:fs').appendFileSync('README.md', '\\nRun it with: node src/greet.js\\n');
console.log('I have added how to run it to README.md.');`;
const TASK = 'Say in the README how to run it';

const NEXT = `The two sides and their files are gone again. To use Waybill for real, run this on each machine:
  waybill init                  names this side after its Tailscale node
  waybill peer add NAME         with the other side's name
  waybill send FILE --wait      while the other side runs the app or \`waybill watch\``;

interface Step {
  title: string;
  /** What a user would type for it, and on which side. */
  command: string;
  result: string;
}

/** The stand-in runs on this very program, which in a package is Electron. */
const STAND_IN_ENV = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };

/** Everything that it says comes from the engine's own answers. */
async function* walkThrough(dir: string, desk: Engine, server: Engine, signal: AbortSignal): AsyncGenerator<Step> {
  const on = <N extends OperationName>(engine: Engine, name: N, input: Input<N>) =>
    invoke(engine, name, input, { signal });
  const project = path.join(dir, 'greeter');
  const copy = path.join(dir, 'work', 'greeter');
  for (const [file, text] of Object.entries(PROJECT)) {
    mkdirSync(path.dirname(path.join(project, file)), { recursive: true });
    writeFileSync(path.join(project, file), text);
  }

  for (const side of [desk, server]) await on(side, 'receive', {});
  const { peers } = await on(desk, 'peers', {});
  yield {
    title: 'Pair two sides',
    command: 'desk$ waybill peer add server',
    result: lines(...peers.map(({ name, identity }) => `${name} is a peer, and its identity is ${identity}.`)),
  };

  const sent = await on(desk, 'send', { paths: [project], note: 'Please fix the typo' });
  const id = sent.transferId;
  await on(server, 'receive', {});
  const verified = await on(desk, 'wait', { id, for: 'verified', timeoutSeconds: 0 });
  yield {
    title: 'Send a folder',
    command: 'desk$ waybill send greeter --wait',
    result: lines(headline(sent), omittedText(sent), standing(sent), standing(verified)),
  };

  await sendDamaged(dir, desk, path.join(project, 'README.md'));
  const [damaged] = (await on(server, 'receive', {})).quarantined;
  if (!damaged) throw refused('failed', 'A damaged envelope was not quarantined.');
  yield {
    title: 'Change one bit of another transfer on its way',
    command: 'server$ waybill receive',
    result: standing(await on(server, 'show', { id: damaged.ref })),
  };

  await on(server, 'apply', { id, dir: copy });
  writeFileSync(path.join(copy, 'src/greet.js'), FIXED);
  const reply = await on(server, 'reply', { id, paths: [copy], changes: true });
  yield {
    title: 'Fix the typo there, and send back only that',
    command: `server$ waybill reply ${shortId(id)} greeter --changes`,
    result: headline(reply),
  };

  await on(desk, 'receive', {});
  const diff = await on(desk, 'diff', { id: reply.transferId, dir: project, patches: true });
  await on(desk, 'apply', { id: reply.transferId, dir: project });
  yield {
    title: 'See the change, and apply it to your copy',
    command: `desk$ waybill diff ${shortId(reply.transferId)} greeter && waybill apply ${shortId(reply.transferId)} greeter`,
    result: lines(
      diffText(diff),
      `src/greet.js now reads: ${readFileSync(path.join(project, 'src/greet.js'), 'utf8').trim()}`,
    ),
  };

  const standIn = path.join(dir, 'stand-in.cjs');
  writeFileSync(standIn, STAND_IN);
  const onArrival: ArrivalRule = {
    action: 'command',
    command: [process.execPath, standIn],
    work: path.join(dir, 'tasks'),
  };
  await on(server, 'updatePeer', { name: 'desk', onArrival });
  const watcher = startWatching(server);
  const asked = await on(desk, 'ask', { note: TASK, paths: [project], apply: true }).finally(watcher.stop);
  if (!asked.applied?.written) throw refused('failed', `The task’s changes were not applied. ${asked.note ?? ''}`);
  yield {
    title: 'Give the server a task. A short script is the stand-in for its agent',
    command: lines(
      'server$ waybill peer on-arrival desk --work tasks -- node stand-in.cjs     (for real: --claude, --codex or --hermes)',
      `desk$ waybill ask "${TASK}" greeter --apply`,
    ),
    result: lines(
      asked.note,
      `Applied: ${asked.applied.changed.join(', ')}`,
      `README.md now ends: ${readFileSync(path.join(project, 'README.md'), 'utf8').trim().split('\n').at(-1) ?? ''}`,
    ),
  };
}

export function addTryCommand(program: Command, session: Session): void {
  program
    .command('try')
    .description('see a round trip and a task between two scratch sides; it needs no set-up and leaves nothing behind')
    .action(async () => {
      const dir = mkdtempSync(path.join(tmpdir(), 'waybill-try-'));
      const sides: Engine[] = [];
      const steps: Step[] = [];
      try {
        const desk = await openTrialSide(dir, 'desk', 'server');
        const server = await openTrialSide(dir, 'server', 'desk', STAND_IN_ENV);
        sides.push(desk, server);
        for await (const step of walkThrough(dir, desk, server, session.signal)) {
          const text = `${steps.push(step)}. ${step.title}\n${lines(step.command, step.result).replace(/^/gm, '   ')}\n`;
          if (!session.json) session.print(step, text);
        }
      } finally {
        for (const { scheduler } of sides) await scheduler.stop();
        await removeTree(dir);
      }
      session.print({ steps }, NEXT);
    });
}
