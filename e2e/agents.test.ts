import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { StdioServerParameters } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { ensureElectron } from '../scripts/setup/electron';
import { startAppServer } from '../src/core/integrations/codex/server';
import { openThread } from '../src/core/integrations/codex/thread';
import { runTurn } from '../src/core/integrations/codex/turn';
import { type Codex, startCodex } from './support/codex';
import { connectAgent } from './support/mcp';
import { callTool, say, type Step, toolOutput } from './support/model';
import { available } from './support/needs';
import { startTailnet, type Tailnet } from './support/tailnet';
import { CLI, must, pair, type Side, startSide, treeOf } from './support/waybill';

const SKILL = 'waybill-send-and-receive-files';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

test.skipIf(!available('desktop'))('what the app’s binary registers starts with no Node on the PATH', async () => {
  const side = await startSide('laptop');
  onTestFinished(side.close);
  const { executable, env } = await ensureElectron();
  execFileSync(executable, [CLI, 'agent', 'install', 'claude'], {
    env: { ...side.env, ...env, ELECTRON_RUN_AS_NODE: '1' },
  });
  const config = JSON.parse(readFileSync(`${side.root}/.claude.json`, 'utf8')) as {
    mcpServers: { waybill: StdioServerParameters };
  };
  const { waybill } = config.mcpServers;

  const agent = await connectAgent(side, { ...waybill, env: { ...env, ...waybill.env, PATH: '' } });
  onTestFinished(() => agent.client.close());

  expect(waybill.command).not.toBe(process.execPath);
  expect(await agent.use('peers')).toMatchObject({ self: 'laptop' });
});

describe.skipIf(!available('tailnet'))('the real Codex, after `waybill agent install codex`', () => {
  let tailnet: Tailnet, codex: Codex, desk: Side, server: Side;
  let configBefore: string;

  beforeAll(async () => {
    tailnet = await startTailnet();
    const sideOn = async (name: string, node: string) => startSide(name, await tailnet.addNode(node));
    desk = await sideOn('codex', 'desk');
    server = await sideOn('hermes', 'server');
    await pair(desk, server);
    codex = await startCodex({ home: desk.root });
    configBefore = readFileSync(codex.configFile, 'utf8');
    await must(desk, 'agent', 'install', 'codex');
  });
  afterAll(async () => {
    await Promise.all([codex.close(), desk.close(), server.close()]);
    await tailnet.close();
  });

  async function skillNames(): Promise<string[]> {
    const app = startAppServer(codex.command, desk.env, {
      notified: () => undefined,
      asked: () => Promise.resolve({}),
    });
    onTestFinished(() => app.close());
    await openThread(app, { configDir: desk.home, cwd: desk.downloads, instructions: '' });
    const Listed = z.object({ data: z.array(z.object({ skills: z.array(z.object({ name: z.string() })) })) });
    const { data } = await app.request('skills/list', { cwds: [desk.downloads] }, Listed);
    return data.flatMap(({ skills }) => skills.map(({ name }) => name));
  }

  /** One turn in the read-only sandbox. Gives each tool's result as the model saw it, and how often Codex asked first. */
  async function turn(steps: Step[], { approve = true, env = {} } = {}) {
    codex.script(...steps, say('Done'));
    let asked = 0;
    await runTurn({
      command: codex.command,
      env: { ...desk.env, ...env },
      timeoutSeconds: 50,
      configDir: desk.home,
      cwd: desk.downloads,
      instructions: '',
      messages: () => ['You help with files.', '이 파일 헤르메스로 보내줘'],
      approve: () => Promise.resolve(++asked > 0 && approve),
    });
    return { asked, results: codex.requests.slice(1).map(toolOutput) };
  }

  test('lists the skill', async () => {
    expect(await skillNames()).toContain(SKILL);
  });

  test('sends a file across the tailnet once the person approves', async () => {
    const bytes = randomBytes(300_000);
    const send = callTool('send', { paths: [desk.write('보고서.bin', bytes)], to: '헤르메스' });
    await turn([send], { approve: false });
    expect((await desk.json<'list'>('list')).total).toBe(0);

    const { asked, results } = await turn([send]);

    expect(asked).toBe(1);
    expect(codex.requests[0]?.raw).toContain(SKILL);
    const [arrived] = (await server.json<'receive'>('receive')).received;
    expect(arrived).toMatchObject({ peer: 'codex', identity: 'proven' });
    expect(arrived?.automatic).toBeUndefined();
    expect(treeOf(arrived?.payloadDir ?? '')['보고서.bin']?.equals(bytes)).toBe(true);
    expect(results[0]).toContain(arrived?.transferId);
  });

  test('checks for files and reads their text and images without asking', async () => {
    const paths = [server.write('plan.md', '첫째, 표지'), server.write('cover.png', Buffer.from(PIXEL, 'base64'))];
    const { transferId: id } = await server.json('send', ...paths);

    const reads = ['plan.md', 'cover.png'].map((path) => callTool('read', { id, path }));
    const { asked, results } = await turn([callTool('receive', {}), ...reads]);

    expect(asked).toBe(0);
    expect(results).toEqual(
      [id, '첫째, 표지', 'data:image/png;base64,'].map((part): unknown => expect.stringContaining(part)),
    );
    expect(await server.json('wait', id, '--for', 'read')).toMatchObject({ status: 0, state: 'read' });
  });

  test('is shown a whole page of a long file', async () => {
    const lines = Array.from({ length: 4000 }, (_, index) => `line ${index}.`);
    const { transferId: id } = await server.json('send', server.write('long.txt', lines.join('\n')));
    const { results } = await turn([callTool('receive', {}), callTool('read', { id, path: 'long.txt' })]);
    const shown = results[1]?.match(/line \d+\./g) ?? [];
    expect(shown.length).toBeGreaterThan(500);
    expect(shown.at(-1)).toBe(lines[shown.length - 1]);
  });

  test('is shown whole a result that was shortened to fit, in Korean and full of quotes', async () => {
    const note = '"검토" "결과" '.repeat(30);
    const names = Array.from({ length: 10 }, (_, index) => server.write(`${'긴 이름 '.repeat(12)}${index}.md`, ''));
    for (let count = 0; count < 10; count++) await server.json('send', ...names, '--note', note);
    const [shown = ''] = (await turn([callTool('receive', {})])).results;
    expect(Buffer.byteLength(shown)).toBeGreaterThan(8000);
    expect(shown).toContain('shortened');
    expect(shown).not.toMatch(/truncated/i);
  });

  test('marks what it sends as automatic when an arrival rule started it', async () => {
    await turn([callTool('send', { note: 'From a rule' })], { env: { WAYBILL_AUTOMATIC: '1' } });
    expect((await server.json<'receive'>('receive')).received).toMatchObject([{ automatic: true }]);
  });

  test('is as it was after `uninstall`', async () => {
    expect((await desk.run(['agent', 'list'])).stdout).toMatch(/^codex +installed$/m);
    await must(desk, 'agent', 'uninstall', 'codex');
    expect(readFileSync(codex.configFile, 'utf8')).toBe(configBefore);
    expect(await skillNames()).not.toContain(SKILL);
  });
});
