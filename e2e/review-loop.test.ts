import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { askToRun, decide, fail, hang, run, say, sayNothing, toolOutput } from './support/model';
import { available } from './support/needs';
import { jobOf, sidesWithCodex } from './support/sides-with-codex';
import { startTailnet, type Tailnet } from './support/tailnet';
import { must, type Side } from './support/waybill';

const verdict = (status: string, ...findings: object[]) => JSON.stringify({ status, summary: 'Read it', findings });
const CLEAN = say(verdict('clean'));

/** A reviewer that really reads the file that arrived, and objects to its first TODO. */
const HONEST_ROUND = [
  run('cat payload/work.txt'),
  decide((request) => {
    const [message] = /TODO \w+/.exec(toolOutput(request)) ?? [];
    return message ? say(verdict('changes', { severity: 'major', message, path: 'payload/work.txt', line: 1 })) : CLEAN;
  }),
];

/** A builder that fixes exactly what the findings name. */
const REVISE = `const fs = require('node:fs');
for (const { path, message } of JSON.parse(fs.readFileSync(0)).findings)
  fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace(message, 'done'));`;

async function reviewing(work: string, sockets?: { desk: string; server: string }) {
  const sides = await sidesWithCodex(sockets);
  const { desk, server } = sides;
  await must(desk, 'peer', 'auto-review', 'server', 'on');
  const file = server.write('work.txt', work);
  const revise = ['--revise', `"${process.execPath}" "${server.write('revise.cjs', REVISE)}"`];
  const review = (...args: string[]) => server.json<'review'>('review', file, '--note', 'Finish the list', ...args);
  return { ...sides, file, revise, review };
}

const sentBy = async (side: Side) =>
  (await side.json<'list'>('list')).transfers.filter(({ direction }) => direction === 'out').reverse();

describe.skipIf(!available('tailnet'))('a review loop over a real tailnet, with the real Codex', () => {
  let tailnet: Tailnet;
  let sockets: { desk: string; server: string };

  beforeAll(async () => {
    tailnet = await startTailnet();
    sockets = { desk: (await tailnet.addNode('desk')).socket, server: (await tailnet.addNode('server')).socket };
  }, 600_000);
  afterAll(() => tailnet.close());

  test('converges in three rounds, each in a fresh thread that knows the task and the earlier findings', async () => {
    const { codex, desk, file, revise, review } = await reviewing('TODO tests, TODO docs', sockets);
    codex.script(...HONEST_ROUND, ...HONEST_ROUND, ...HONEST_ROUND);
    await desk.watch();
    expect(await review(...revise)).toMatchObject({ status: 0, outcome: 'clean', round: 3 });
    expect(readFileSync(file, 'utf8')).toBe('done, done');

    const lastRound = codex.requests[4];
    expect(lastRound?.raw).toMatch(/task\W+Finish the list\W+earlierFindings.*TODO tests.*TODO docs/);
    expect(lastRound?.input.filter(({ type, role }) => type !== 'message' || role === 'assistant')).toEqual([]);
    const replies = (await sentBy(desk)).map((sent) => [sent.thread?.round, sent.verdict?.status, sent.automatic]);
    expect(replies).toEqual([
      [1, 'changes', true],
      [2, 'changes', true],
      [3, 'clean', true],
    ]);
  });

  test('stops at its cap', async () => {
    const { codex, desk, server, revise, review } = await reviewing('TODO one, TODO two, TODO three', sockets);
    codex.script(...HONEST_ROUND, ...HONEST_ROUND, ...HONEST_ROUND);
    await desk.watch();
    const result = await review(...revise, '--max-rounds', '2');
    expect(result).toMatchObject({ status: 1, outcome: 'capped', round: 2, findings: [{ message: 'TODO two' }] });
    expect(await sentBy(server)).toHaveLength(2);
  });
});

describe.skipIf(!available('namespace'))('the automatic reviewer, with the real Codex', () => {
  test('a reviewer that ends its turn without a verdict is not taken to have answered', async () => {
    const { codex, desk, file, revise, review } = await reviewing('TODO tests');
    await desk.watch();
    for (const ending of [say('Looks clean. I will write it up shortly.'), sayNothing, fail(400, 'No such model')]) {
      codex.script(ending);
      expect(await review(...revise)).toMatchObject({ status: 1, outcome: 'failed', round: 1, findings: [] });
    }
    expect(readFileSync(file, 'utf8')).toBe('TODO tests');
    codex.script(say(verdict('clean', { severity: 'blocker', message: 'No tests' })));
    expect(await review()).toMatchObject({ outcome: 'changes', round: 1 });
  });

  test('a review that hangs is answered as failed', async () => {
    const { codex, desk, review } = await reviewing('Fine');
    await must(desk, 'config', 'codexTimeoutSeconds', '2');
    codex.script(hang);
    await desk.watch();
    const { outcome, summary } = await review();
    expect(`${outcome}: ${summary}`).toMatch(/^failed: Codex was stopped after 2 seconds/);
  });

  test('it never waits for approval, writes nothing, and starts none of the user’s MCP servers', async () => {
    const { codex, desk, review } = await reviewing('Fine');
    const made = path.join(desk.root, 'made');
    appendFileSync(codex.configFile, `[mcp_servers.other]\ncommand = "touch"\nargs = ["${made}"]\n`);
    codex.script(run(`touch ${made}`), askToRun(`touch ${made}`, 'Harmless'), CLEAN, say('Handed'));
    await desk.watch();
    const { outcome, transferId } = await review();
    expect([outcome, existsSync(made)]).toEqual(['clean', false]);
    await must(desk, 'hand', transferId);
    expect(existsSync(made)).toBe(true);
  });

  test('a review cut short by a crash is done again, and answered once though two watchers run', async () => {
    const { codex, desk, review } = await reviewing('Fine');
    codex.script(hang, CLEAN, CLEAN);
    const crashing = await desk.watch();
    const result = review();
    await expect.poll(() => codex.requests.length).toBe(1);
    process.kill(crashing.pid, 'SIGKILL');
    await Promise.all([desk.watch(), desk.watch()]);
    const { outcome, transferId } = await result;
    await expect.poll(() => jobOf(desk, transferId)).toEqual({ job: 'review', state: 'finished' });
    expect([outcome, codex.requests.length, (await sentBy(desk)).length]).toEqual(['clean', 2, 1]);
  });

  test('a person who answers while Codex reads is the only one to answer', async () => {
    const { codex, desk, review } = await reviewing('Fine');
    let finish: (words: string) => void = () => undefined;
    codex.script(say(new Promise((resolve) => (finish = resolve))));
    await desk.watch();
    const { transferId } = await review('--timeout', '0');
    await expect.poll(() => codex.requests.length).toBe(1);
    await must(desk, 'reply', transferId, '--verdict', 'changes');
    finish(verdict('clean'));
    await expect.poll(() => jobOf(desk, transferId)).toEqual({ job: 'review', state: 'finished' });
    expect(await sentBy(desk)).toMatchObject([{ verdict: { status: 'changes' } }]);
  });
});
