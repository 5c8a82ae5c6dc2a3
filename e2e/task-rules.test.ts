import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runTurn } from '../src/core/integrations/codex/turn';
import { startCodex } from './support/codex';
import { askToRun, run, say, toolOutput } from './support/model';
import { available } from './support/needs';
import { deliver } from './support/sides-with-codex';
import { must, pair, startSide } from './support/waybill';

const ALLOW_TOUCH = 'prefix_rule(pattern=["touch"], decision="allow")\n';
const TAKE_TASKS = ['peer', 'on-arrival', 'desk', '--codex', '--work', 'work'];

/** Its Codex needs a login. With `ownHome`, it keeps that somewhere else than Waybill would look, as a wrapper may. */
async function serverWithCodex({ ownHome = false } = {}) {
  const [desk, server] = await Promise.all([startSide('desk'), startSide('server')]);
  for (const side of [desk, server]) onTestFinished(side.close);
  await pair(desk, server);
  const codex = await startCodex({ home: path.join(server.root, ownHome ? 'wrapped' : ''), signedOut: true });
  onTestFinished(() => codex.close());
  await must(server, 'config', 'codexCommand', codex.command);
  const inCodexHome = (file: string) => path.relative(server.root, path.join(codex.home, '.codex', file));
  server.write(inCodexHome('auth.json'), JSON.stringify({ OPENAI_API_KEY: 'scripted' }));
  return { desk, server, codex, saveRules: (rules: string) => server.write(inCodexHome('rules/default.rules'), rules) };
}

describe.skipIf(!available('namespace'))('an unattended turn of the real Codex', { timeout: 200_000 }, () => {
  test('in a task keeps a command that its owner’s rules allow in the sandbox, with the owner’s login and sessions', async () => {
    const { desk, server, codex, saveRules } = await serverWithCodex();
    await must(server, ...TAKE_TASKS);
    await server.watch();
    desk.write('client/a.txt', 'one\n');
    codex.script(say('FIRST-ANSWER'));
    const first = await desk.json<'ask'>('ask', 'Go', path.join(desk.root, 'client'));

    // That `cp` runs shows that the rules are left out, and not only confined.
    saveRules(`${ALLOW_TOUCH}prefix_rule(pattern=["cp"], decision="forbidden")\n`);
    const inHome = path.join(server.root, 'escaped');
    codex.script(run(`touch ${inHome}`), run('cp a.txt inside.txt'), say('Tried.'));
    const reply = await desk.json<'ask'>('ask', 'Again', '--after', first.transferId);
    expect([existsSync(inHome), reply.files]).toMatchObject([false, [{ path: 'client/inside.txt' }]]);
    const sessions = readdirSync(path.join(server.root, '.codex/sessions'), { recursive: true, encoding: 'utf8' });
    expect(sessions.filter((file) => file.endsWith('.jsonl'))).toHaveLength(1);
    expect(codex.requests[0]?.raw).toContain('FIRST-ANSWER');
  });

  test('leaves a thread in which a person can still approve a command', async () => {
    const { server, codex } = await serverWithCodex();
    const made = path.join(server.root, 'approved');
    const launch = { command: codex.command, env: server.env, timeoutSeconds: 100, configDir: server.home };
    const turn = { ...launch, cwd: server.downloads, instructions: '', messages: () => ['Go'] };
    let threadId: string | undefined;
    codex.script(say('FIRST-ANSWER'), askToRun(`touch ${made}`, 'Needed'), say('Done'));
    await runTurn({ ...turn, onStarted: (id) => (threadId = id) });
    await runTurn({ ...turn, threadId, approve: () => Promise.resolve(true) });
    expect([codex.requests[1]?.raw.includes('FIRST-ANSWER'), existsSync(made)]).toEqual([true, true]);
  });

  test.each([
    ['leaves its owner’s rules out', false],
    ['confines rules that can’t be left out', true],
  ])('%s, in a review, a rule and a `hand` with nobody to approve, and can’t read the key', async (_, ownHome) => {
    const { desk, server, codex, saveRules } = await serverWithCodex({ ownHome });
    saveRules(ALLOW_TOUCH);
    await must(server, 'peer', 'auto-review', 'desk', 'on');
    await must(server, 'peer', 'on-arrival', 'desk', '--codex', '--reply');
    await server.watch();
    const file = desk.write('a.txt', 'one\n');
    const inHome = path.join(server.root, 'escaped');
    let id = '';
    const turns = [
      () => must(desk, 'review', file),
      async () => must(desk, 'wait', (id = await deliver(desk, server, file)), '--for', 'reply'),
      () => must(server, 'hand', id, '--prompt', 'Again'),
    ];
    for (const turn of turns) {
      codex.script(
        run(`cat payload/a.txt ${path.join(server.home, 'secrets/key.pem')}`),
        run(`touch ${inHome}`),
        askToRun(`touch ${inHome}`, 'Needed'),
        say(JSON.stringify({ status: 'clean', summary: 'Fine', findings: [] })),
      );
      await turn();
      for (const line of [/^one$/m, /key\.pem: Permission denied/])
        expect(codex.requests.map(toolOutput)[1]).toMatch(line);
      expect([codex.requests.length, existsSync(inHome)]).toEqual([4, false]);
    }
  });
});
