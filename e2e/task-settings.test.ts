import { existsSync } from 'node:fs';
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
