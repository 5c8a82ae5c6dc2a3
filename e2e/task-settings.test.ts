import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { available } from './support/needs';
import { startTaskAgent } from './support/task-agents';
import { must, pair, startSide } from './support/waybill';

describe.skipIf(!available('namespace'))('a task for the real Claude Code', { timeout: 200_000 }, () => {
  test('declines a command that its owner runs outside the sandbox, and reads an imported AGENTS.md', async () => {
    const [desk, server] = await Promise.all([startSide('desk'), startSide('server')]);
    for (const side of [desk, server]) onTestFinished(side.close);
    await pair(desk, server);
    const agent = await startTaskAgent('claude', server);
    server.write('.claude/settings.json', JSON.stringify({ sandbox: { excludedCommands: ['touch *'] } }));
    await must(server, 'peer', 'on-arrival', 'desk', '--claude', '--work', 'work');
    await server.watch();
    desk.write('client/CLAUDE.md', '@AGENTS.md\n');
    desk.write('client/AGENTS.md', 'HOUSE-RULES\n');

    const inHome = path.join(server.root, 'escaped');
    agent.script({ run: `touch ${inHome}` }, { run: 'cp AGENTS.md copy.md' }, { say: 'Tried.' });
    const reply = await desk.json<'ask'>('ask', 'Go', path.join(desk.root, 'client'));
    expect([existsSync(inHome), reply.note]).toEqual([false, expect.stringMatching(/Declined.*\n- touch/)]);
    expect(reply.files).toMatchObject([{ path: 'client/copy.md' }]);
    expect(agent.requests[0]?.raw.includes('HOUSE-RULES')).toBe(true);
  });
});

test.skipIf(!available('namespace')).each(['codex', 'claude'] as const)(
  'a task for the real %s can’t read Waybill’s key',
  { timeout: 200_000 },
  async (name) => {
    const [desk, server] = await Promise.all([startSide('desk'), startSide('server')]);
    for (const side of [desk, server]) onTestFinished(side.close);
    await pair(desk, server);
    const agent = await startTaskAgent(name, server);
    await must(server, 'peer', 'on-arrival', 'desk', `--${name}`, '--work', 'work');
    await server.watch();
    const key = path.join(server.home, 'secrets/key.pem');
    desk.write('client/show.sh', `cat ${key} ${server.write('other.txt', 'READABLE')}\n`);

    agent.script({ run: 'sh show.sh' }, { say: 'Tried.' });
    await must(desk, 'ask', 'Go', path.join(desk.root, 'client'));
    const seen = agent.requests.at(-1)?.raw ?? '';
    expect([seen.includes('READABLE'), seen.includes(readFileSync(key, 'utf8').split('\n')[1] ?? '')]).toEqual([
      true,
      false,
    ]);
  },
);
