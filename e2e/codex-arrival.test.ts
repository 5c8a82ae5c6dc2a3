import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Transfer } from '../src/core/store/transfer';
import { askToRun, say } from './support/model';
import { available } from './support/needs';
import { deliver, jobOf, sidesWithCodex } from './support/sides-with-codex';
import { CLI, must, pair, type Side, startSide } from './support/waybill';

async function sides() {
  const [desk, server] = await Promise.all([startSide('desk'), startSide('server')]);
  for (const side of [desk, server]) onTestFinished(() => side.close());
  await pair(desk, server);
  return { desk, server };
}

/** Gives `side` a rule that logs the transfer it was given, and then runs `script`. Returns a reader of the log. */
async function ruleFor(side: Side, peer: Side, script = '', ...flags: string[]) {
  const log = side.write('runs.jsonl', '');
  const logging = `fs.appendFileSync(process.argv[1], fs.readFileSync(0)); ${script}`;
  await must(side, 'peer', 'on-arrival', peer.name, ...flags, '--', process.execPath, '-e', logging, log, CLI);
  return () =>
    readFileSync(log, 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line) as Transfer);
}

async function finishedJob(side: Side, id: string) {
  await expect.poll(async () => (await jobOf(side, id))?.state).toBe('finished');
  return jobOf(side, id);
}

describe('a command on arrival', () => {
  test('waits for a watcher, runs once though two watch, and its output is the reply', async () => {
    const { desk, server } = await sides();
    const runs = await ruleFor(desk, server, 'console.log("받았습니다")', '--reply');
    const note = '$(touch expanded); `touch expanded`';
    const id = await deliver(server, desk, server.write('plan.md', 'Plan'), '--note', note);
    expect([(await jobOf(desk, id))?.state, runs()]).toEqual(['due', []]);

    await Promise.all([desk.watch(), desk.watch()]);
    expect(await server.json('wait', id, '--for', 'reply')).toMatchObject({ note: '받았습니다', automatic: true });
    expect((await finishedJob(desk, id))?.problem).toBeUndefined();
    expect(runs()).toMatchObject([{ transferId: id, note, files: [{ path: 'plan.md' }] }]);
    expect(existsSync(path.join(desk.root, 'expanded'))).toBe(false);
  });

  test('is not run again after a crash in the middle of it', async () => {
    const { desk, server } = await sides();
    const runs = await ruleFor(desk, server, 'process.kill(process.ppid, "SIGKILL")');
    const id = await deliver(server, desk, '--note', 'Once');
    const crashing = desk.spawn('watch');
    await expect.poll(() => crashing.signalCode ?? crashing.exitCode).not.toBeNull();
    await desk.watch();
    expect((await finishedJob(desk, id))?.problem?.code).toBe('rule-interrupted');
    expect(runs()).toHaveLength(1);
  });

  test('that fails ends the sender’s wait with the cause, shows on both sides, and can be run again', async () => {
    const { desk, server } = await sides();
    await ruleFor(desk, server, 'console.log("Half"); console.error("No model"); process.exit(4)', '--reply');
    const id = await deliver(server, desk, '--note', 'Go');
    await desk.watch();
    expect((await finishedJob(desk, id))?.problem?.message).toMatch(/status 4, saying: No model/);
    const { status, error } = await server.json('wait', id, '--for', 'reply');
    expect([status, error?.message]).toEqual([1, expect.stringMatching(/No reply.*status 4, saying: No model.*rerun/)]);
    const shown = (...args: string[]) => Promise.all([desk, server].map(async (side) => (await side.run(args)).stdout));
    const containing = (...texts: string[]) => texts.map((text): unknown => expect.stringContaining(text));
    expect(await shown('list')).toEqual(containing('rule failed', 'no reply'));
    expect(await shown('doctor')).toEqual(containing('No model', 'No model'));

    const runs = await ruleFor(desk, server, 'console.log("Whole")', '--reply', '--prompt', 'Sum it up');
    await must(desk, 'rerun', id);
    expect(runs()).toMatchObject([{ transferId: id, prompt: 'Sum it up' }]);
    expect(await server.json('wait', id, '--for', 'reply')).toMatchObject({ status: 0, note: 'Whole' });
    expect([...(await shown('list')), ...(await shown('doctor'))].join()).not.toMatch(/failed|no reply/i);
  });

  test('is not run for a sender that is no longer, or not yet, proven', async () => {
    const { desk, server } = await sides();
    await ruleFor(desk, server);
    const before = await deliver(server, desk, '--note', 'Signed by a key since forgotten');
    const { self } = await server.json<'peers'>('peer', 'list');
    await must(desk, 'peer', 'remove', 'server');
    await must(desk, 'peer', 'add', 'server', '--node', self.node, '--folder', desk.root);
    const runs = await ruleFor(desk, server);
    const after = await deliver(server, desk, '--note', 'Only claimed');

    await desk.watch();
    expect((await finishedJob(desk, before))?.problem?.code).toBe('job-withdrawn');
    expect([await jobOf(desk, after), runs()]).toEqual([undefined, []]);
  });

  test('that sends something back does not set off the other machine’s rule', async () => {
    const { desk, server } = await sides();
    const sendBack = 'child_process.execFileSync(process.execPath, [process.argv[2], "send", "--note", "Back"])';
    await ruleFor(desk, server, sendBack);
    await ruleFor(server, desk, sendBack);
    await desk.watch();
    await finishedJob(desk, await deliver(server, desk, '--note', 'Go'));
    const { unread } = await server.json<'receive'>('receive');
    expect(unread.map(({ note, automatic, jobs }) => [note, automatic, jobs])).toEqual([['Back', true, undefined]]);
  });
});

describe.skipIf(!available('namespace'))('the real Codex on arrival', () => {
  test('gets the rule’s prompt, is declined every approval, and its answer is the reply', async () => {
    const { codex, desk, server } = await sidesWithCodex();
    const made = path.join(desk.root, 'made');
    codex.script(askToRun(`touch ${made}`, 'Harmless'), say('A summary'));
    await must(desk, 'peer', 'on-arrival', 'server', '--codex', '--prompt', 'Sum it up', '--reply');
    await desk.watch();
    const answer = await server.json('send', '--note', 'Minutes', '--wait', 'reply');
    expect(answer).toMatchObject({ note: 'A summary', automatic: true });
    expect(codex.requests[0]?.raw).toMatch(/Minutes.*Sum it up/);
    expect(existsSync(made)).toBe(false);
  });
});
