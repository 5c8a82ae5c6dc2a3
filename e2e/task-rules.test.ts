import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startCodex } from './support/codex';
import { run, say } from './support/model';
import { available } from './support/needs';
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
  return { desk, server, codex };
}

describe.skipIf(!available('namespace'))('a task for the real Codex', { timeout: 200_000 }, () => {
  test('keeps a command that its owner’s rules allow in the sandbox, with the owner’s login and sessions', async () => {
    const { desk, server, codex } = await serverWithCodex();
    server.write('.codex/auth.json', JSON.stringify({ OPENAI_API_KEY: 'scripted' }));
    await must(server, ...TAKE_TASKS);
    await server.watch();
    desk.write('client/a.txt', 'one\n');
    codex.script(say('FIRST-ANSWER'));
    const first = await desk.json<'ask'>('ask', 'Go', path.join(desk.root, 'client'));

    server.write('.codex/rules/default.rules', ALLOW_TOUCH);
    const inHome = path.join(server.root, 'escaped');
    codex.script(run(`touch ${inHome}`), run('touch inside.txt'), say('Tried.'));
    const reply = await desk.json<'ask'>('ask', 'Again', '--after', first.transferId);
    expect([existsSync(inHome), reply.files]).toMatchObject([false, [{ path: 'client/inside.txt' }]]);
    const sessions = readdirSync(path.join(server.root, '.codex/sessions'), { recursive: true, encoding: 'utf8' });
    expect(sessions.filter((file) => file.endsWith('.jsonl'))).toHaveLength(1);
    expect(codex.requests[0]?.raw).toContain('FIRST-ANSWER');
  });

  test.each([
    ['its login is not in a file', false, 'not signed in'],
    ['it keeps to a home of its own', true, 'did not take the CODEX_HOME'],
  ])('is refused if the rules can’t be left out, since %s', async (_, ownHome, cause) => {
    const { server, codex } = await serverWithCodex({ ownHome });
    server.write(path.relative(server.root, path.join(codex.home, '.codex/rules/default.rules')), ALLOW_TOUCH);
    await expect(must(server, ...TAKE_TASKS)).rejects.toThrow(cause);
  });
});
