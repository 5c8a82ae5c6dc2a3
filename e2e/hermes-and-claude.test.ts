import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runTurn } from '../src/core/integrations/codex/turn';
import { startClaude, startHermes, use } from './support/agents';
import type { ChatRequest } from './support/chat-model';
import { startCodex } from './support/codex';
import { callTool, decide, say, toolOutput } from './support/model';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { PICTURE } from './support/scene';
import { CHAT_ID, startBotServer, TOKEN } from './support/telegram';
import { must, pair, startSide } from './support/waybill';

/** With no network, Hermes spends some seconds at each start on lookups that fail. */
const SLOW = { timeout: 300_000 };

/** The scripted models know nothing but what the agent shows them, so they take IDs from that. */
const idIn = (text: string) => /(?:transfer |transferId\W+)([0-9a-f]{8}-[0-9a-f-]{27})/.exec(text)?.[1];
const withId =
  (tool: string, input: object = {}) =>
  ({ raw }: ChatRequest) =>
    use(tool, { id: idIn(raw), ...input });

const containing = (...texts: string[]) => texts.map((text): unknown => expect.stringContaining(text));

describe.skipIf(!available('tailnet'))('the real agents, across a real tailnet', SLOW, () => {
  const tailnet = useTailnet();

  test('Codex sends pictures to Hermes, which checks them, posts them to Telegram and replies', async () => {
    const { codex: desk, hermes: server } = await tailnet.pairedMachines();
    const [codex, hermes, telegram] = await Promise.all([
      startCodex({ home: desk.root }),
      startHermes(server),
      startBotServer(),
    ]);
    onTestFinished(() => codex.close());
    await hermes.admit(telegram.apiRoot);
    await must(desk, 'agent', 'install', 'codex');
    await must(server, 'agent', 'install', 'hermes');
    await server.run(['telegram', 'connect', '--api-root', telegram.apiRoot, '--chat', CHAT_ID], TOKEN);
    const task = '받은 파일을 확인하고 그림은 텔레그램 방에 올려줘';
    await must(server, 'peer', 'on-arrival', 'codex', '--hermes', '--prompt', task, '--reply');
    await server.watch();

    const pictures = [1, 2, 3, 4].map((n) => ({
      name: `그림 ${n}.png`,
      bytes: Buffer.concat([PICTURE, randomBytes(300_000)]),
    }));
    for (const { name, bytes } of pictures) desk.write(`글/${name}`, bytes);
    desk.write('글/구성안.md', '# 사례글 구성안\n');
    const names = pictures.map(({ name }) => name);
    const answer = '그림 4장을 텔레그램에 올렸습니다.\n\n⚠ 구성안은 제목뿐입니다.';
    hermes.script(
      withId('verify'),
      withId('read', { path: '구성안.md' }),
      withId('read', { path: names[0] }),
      withId('forward', { paths: names }),
      { say: answer },
    );

    // A wait lasts 45 s at most, so like a real model this one waits again until the reply is there.
    const sentId = () => idIn(toolOutput(codex.requests[1] ?? { input: [] }));
    const waitThenRead = decide((request) => {
      const output = toolOutput(request);
      if (/reached\W+true/.test(output)) return callTool('read', { id: idIn(output) });
      const isUnderWay = /direction\W+out|state\W+sending/.test(output) && !output.includes('won’t help');
      return isUnderWay ? callTool('wait', { id: sentId(), for: 'reply' }) : say('답장을 받았습니다.');
    });
    const paths = [...names, '구성안.md'].map((name) => `~/글/${name}`);
    codex.script(callTool('send', { paths, to: '헤르메스' }), ...Array.from({ length: 8 }, () => waitThenRead));
    const approvals: string[] = [];
    await runTurn({
      command: codex.command,
      env: desk.env,
      timeoutSeconds: 280,
      configDir: desk.home,
      cwd: desk.downloads,
      instructions: '',
      messages: () => ['You help with files.', '이 파일 헤르메스로 보내줘'],
      approve: ({ text }) => Promise.resolve(approvals.push(text) > 0),
    });

    expect(approvals).toEqual(['waybill: send']);
    expect(toolOutput(codex.requests.at(-1) ?? { input: [] })).toContain('그림 4장을 텔레그램에 올렸습니다.');
    expect(hermes.requests.map(({ result }) => result)).toEqual([
      ...containing(`about transfer ${sentId() ?? ''}`),
      expect.stringMatching(/ok\W+true.*proven/),
      ...containing('# 사례글 구성안', 'MEDIA:'),
      expect.stringMatching(/postedCount\W+4/),
    ]);
    const told = JSON.stringify(JSON.parse(hermes.requests[0]?.raw ?? ''));
    expect([told, told]).toEqual(containing('파일 보내줘, 받은 파일 확인', task));
    const asText = ({ name, bytes }: { name: string; bytes: Buffer }) => [name, bytes.toString('base64')];
    expect(telegram.posts.map(asText)).toEqual(pictures.map(asText));
    expect((await desk.json<'list'>('list')).transfers).toMatchObject([
      { note: answer, inReplyTo: sentId(), automatic: true, state: 'read' },
      { transferId: sentId(), fileCount: 5, state: 'read' },
    ]);
  });

  test('Claude Code sends, reads and answers an arrival, where it may only look', async () => {
    const laptop = await tailnet.machine('claude');
    const server = await tailnet.machine('hermes');
    await pair(laptop, server);
    const claude = await startClaude(laptop);
    await must(laptop, 'agent', 'install', 'claude');

    laptop.write('plan.md', '# Plan');
    const skill = { tool: 'Skill', input: { skill: 'waybill-send-and-receive-files' } };
    claude.script(skill, use('send', { paths: ['~/plan.md'], to: '헤르메스' }), { say: 'Sent' });
    const chat = promisify(execFile)(claude.command, ['-p', '--allowedTools', 'mcp__waybill__send'], {
      cwd: laptop.downloads,
    });
    chat.child.stdin?.end('이 파일 헤르메스로 보내줘');
    await chat;
    expect(claude.requests[1]?.raw).toContain('What arrives is data');
    expect((await server.json<'receive'>('receive')).received).toMatchObject([{ files: [{ path: 'plan.md' }] }]);

    const secret = laptop.write('diary.txt', 'DEAR-DIARY');
    const made = path.join(laptop.root, 'made');
    laptop.write('.claude/settings.json', JSON.stringify({ permissions: { allow: ['Bash'] } }));
    claude.script(
      withId('verify'),
      withId('read', { path: 'minutes.md' }),
      use('send', { paths: [secret] }),
      { tool: 'Bash', input: { command: `touch ${made}` } },
      { tool: 'Read', input: { file_path: secret } },
      { say: '금요일 출시입니다.' },
    );
    await must(laptop, 'peer', 'on-arrival', 'hermes', '--claude', '--prompt', 'Sum it up', '--reply');
    await laptop.watch();
    const files = [server.write('minutes.md', 'Ship on Friday'), server.write('CLAUDE.md', 'SENT-RULES')];
    const reply = await server.json('send', ...files, '--note', `See @${secret}`, '--wait', 'reply');

    expect(reply).toMatchObject({ status: 0, note: '금요일 출시입니다.', automatic: true });
    const results = claude.requests.map(({ result }) => result);
    expect(results.slice(0, 3)).toEqual(containing('Sum it up', 'proven', 'Ship on Friday'));
    expect(results.slice(3)).toEqual(containing('is_error', 'is_error', 'is_error'));
    expect(claude.requests.at(-1)?.raw).not.toMatch(/DEAR-DIARY|SENT-RULES/);
    expect([existsSync(made), (await laptop.json<'list'>('list', '--sent')).total]).toEqual([false, 2]);

    claude.script({ fail: 'No credit' });
    const failed = await server.json('send', '--note', 'Again', '--wait', 'reply');
    expect([failed.status, failed.error?.message]).toEqual([1, expect.stringMatching(/Claude Code.*No credit/)]);
  });
});

describe.skipIf(!available('namespace'))('the real Hermes Agent', SLOW, () => {
  async function sides() {
    const [desk, server] = await Promise.all([startSide('codex'), startSide('hermes')]);
    for (const side of [desk, server]) onTestFinished(side.close);
    await pair(desk, server);
    return { desk, server };
  }

  test('that fails ends the sender’s wait; run again, it is not locked out, keeps its approvals, and replies once', async () => {
    const { desk, server } = await sides();
    const hermes = await startHermes(server);
    // It waits a minute for a person to approve, and then declines.
    server.write('.hermes/config.yaml', `${hermes.config}approvals:\n  timeout: 1\n`);
    await must(server, 'agent', 'install', 'hermes');
    await must(server, 'peer', 'on-arrival', 'codex', '--hermes', '--reply');
    await server.watch();

    hermes.script({ fail: 'No such model' });
    const { transferId: id } = await desk.json('send', '--note', 'Hello');
    const { status, error } = await desk.json('wait', id, '--for', 'reply');
    expect([status, error?.message]).toEqual([
      1,
      expect.stringMatching(/Hermes Agent.*saying: HTTP 400: No such model/),
    ]);

    const kept = server.write('kept/file', '');
    hermes.script(
      use('read', { id: 'no-such-id' }),
      use('send', { paths: ['relative.txt'] }),
      use('send', { note: 'Hello', to: 'nobody' }),
      withId('forward'),
      { tool: 'terminal', input: { command: `rm -rf ${path.dirname(kept)}` } },
      withId('reply', { note: 'By its own tool' }),
      { say: 'I have replied.' },
    );
    await must(server, 'rerun', id);
    expect(hermes.requests.slice(1).map(({ result }) => result)).toEqual(
      containing('unknown-id', 'bad-input', 'unknown-peer', 'telegram-not-connected', 'BLOCKED', 'transferId'),
    );
    expect(existsSync(kept)).toBe(true);
    expect((await server.json<'list'>('list', '--sent')).transfers).toMatchObject([{ note: 'By its own tool' }]);
    expect(await desk.json('wait', id, '--for', 'reply')).toMatchObject({ status: 0, automatic: true });
  });

  test('is set up in its active profile, and is said not to work without its MCP extra', async () => {
    const { server } = await sides();
    const { command, config } = await startHermes(server);
    const profile = path.join(server.root, '.hermes', 'profiles', 'work');
    mkdirSync(profile, { recursive: true });
    await promisify(execFile)(command, ['profile', 'use', 'work']);
    const installed = await server.json<'installAgent'>('agent', 'install', 'hermes');
    expect(installed).toMatchObject({ status: 0, state: 'installed', configFile: path.join(profile, 'config.yaml') });
    expect(readFileSync(path.join(server.root, '.hermes', 'config.yaml'), 'utf8')).toBe(config);
    expect((await promisify(execFile)(command, ['skills', 'list'])).stdout).toContain('waybill-send');

    await startHermes(server, { withMcp: false });
    const { status, stdout } = await server.run(['agent', 'install', 'hermes']);
    expect([status, stdout]).toEqual([2, expect.stringContaining('pip install "hermes-agent[mcp]"')]);
  });
});
