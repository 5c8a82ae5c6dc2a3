import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { createEngine } from '../../create-engine';
import { AgentName, placesOf } from '../../settings/agents';
import { openConfig } from './config';
import { installAgent, listAgents, uninstallAgent } from './install';

function setUp(agent: AgentName, config?: string | Buffer) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'waybill 민수 ')));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const script = path.join(home, 'waybill.cjs');
  fs.writeFileSync(script, '');
  const env = { HOME: home, USERPROFILE: home, WAYBILL_CLI: script, WAYBILL_HOME: 'relative' };
  const configDir = path.join(home, 'waybill');
  const host = { env, configDir, settings: createEngine({ ...env, WAYBILL_HOME: configDir }).settings };
  const places = placesOf(agent, env);
  if (config !== undefined) {
    fs.mkdirSync(path.dirname(places.configFile), { recursive: true });
    fs.writeFileSync(places.configFile, config);
  }
  return {
    host,
    script,
    file: places.configFile,
    text: () => fs.readFileSync(places.configFile, 'utf8'),
    entry: () => openConfig(places).entry,
    status: async () => (await listAgents(host)).agents.find((status) => status.agent === agent),
  };
}

const TYPED: Record<AgentName, string> = {
  codex: `# 내 설정
model   = 'o9'  # the good one

[mcp_servers.waybill-old]
args = [
  "a", # first
]

# Trusted folders
[projects."/home/me/site"]
trust_level = "trusted"
`,
  hermes: `# 내 설정
model:   'hermes-4'   # the good one
toolsets:
- web
mcp_servers:
    time:
        command: "uvx"
        args: [mcp-server-time]
    # github: not yet

# How it looks
display: {compact: on}
`,
  claude: '{\n\t"numStartups": 3,\n\t"mcpServers": {\n\t\t"time": {\n\t\t\t"command": "uvx"\n\t\t}\n\t}\n}',
};

describe.each(AgentName.options)('%s', (agent) => {
  test('gets the skill, and a server that starts by absolute path on the same home', async () => {
    const { host, script, entry, status } = setUp(agent);
    expect(await status()).toMatchObject({ found: false, state: 'absent' });

    const { state, skillFile } = await installAgent(host, agent);

    expect(state).toBe('installed');
    expect(entry()).toMatchObject({
      command: process.execPath,
      args: [script, 'mcp'],
      env: { WAYBILL_HOME: host.configDir },
    });
    const header = parse(fs.readFileSync(skillFile, 'utf8').split('---\n')[1] ?? '') as Record<string, string>;
    expect(header.name).toBe(path.basename(path.dirname(skillFile)));
    expect(header.description?.length).toBeLessThanOrEqual(1024);
    // All that Hermes shows its model.
    expect(header.description?.slice(0, 57)).toMatch(/Send.*receive.*보내.*받은 파일 확인/);
  });

  test.each([
    ['as typed', TYPED[agent]],
    ['as Notepad saves it', `\uFEFF${TYPED[agent].replaceAll('\n', '\r\n')}`],
  ])('has its config back byte for byte after two installs and an uninstall: %s', async (_, config) => {
    const { host, text } = setUp(agent, config);
    const { skillFile } = await installAgent(host, agent);
    const once = text();
    await installAgent(host, agent);
    expect(text()).toBe(once);

    expect(uninstallAgent(host, agent).state).toBe('absent');
    expect(text()).toBe(config);
    expect(fs.existsSync(path.dirname(skillFile))).toBe(false);
  });

  test('is shown as outdated once Waybill has moved, and installing again keeps the user’s own additions', async () => {
    const { host, script, entry, status } = setUp(agent, TYPED[agent]);
    await installAgent(host, agent);
    const own = { tools: { send: { approval_mode: 'approve' } } };
    openConfig(placesOf(agent, host.env)).save({ ...entry(), ...own, env: { ...entry()?.env, LANG: 'ko' } });
    fs.renameSync(script, `${script}.moved`);
    expect((await status())?.state).toBe('outdated');

    await installAgent({ ...host, env: { ...host.env, WAYBILL_CLI: `${script}.moved`, WAYBILL_HOME: '' } }, agent);

    expect(entry()).toMatchObject({
      command: process.execPath,
      args: [`${script}.moved`, 'mcp'],
      env: { LANG: 'ko' },
      ...own,
    });
    expect(entry()?.env).not.toHaveProperty('WAYBILL_HOME');
  });

  test.each([['key = "sk-secret\n{ ]: ['], [Buffer.from('\uFEFF{}', 'utf16le')]])(
    'keeps a config that can’t be read, and gets no skill',
    async (config) => {
      const { host, file, status } = setUp(agent, config);
      await expect(installAgent(host, agent)).rejects.toThrow(file);
      expect(fs.readFileSync(file)).toEqual(Buffer.from(config));
      expect((await status())?.problem?.code).toBe('agent-config-broken');
      expect(JSON.stringify(await status())).not.toContain('sk-secret');
      expect(fs.existsSync((await status())?.skillFile ?? file)).toBe(false);
    },
  );

  test('reads back any path as it was written', async () => {
    const { host, entry } = setUp(agent, TYPED[agent]);
    const awkward = fc.constantFrom('C:\\Users\\me', '"', "'", ' #', ': ', '한', 'on', '[x]', '10:30', ' ');
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: awkward, minLength: 1 }), async (configDir) => {
        await installAgent({ ...host, configDir }, agent);
        expect(entry()?.env?.WAYBILL_HOME).toBe(configDir);
      }),
      { seed: 1, numRuns: 25 },
    );
  });

  test('is left without any file by an uninstall that had nothing to do', () => {
    const { host } = setUp(agent);
    uninstallAgent(host, agent);
    expect(fs.readdirSync(host.env.HOME)).toEqual(['waybill.cjs']);
  });
});

test.each(['', '# nothing yet', 'model: a', 'mcp_servers:\nmodel: a\n', 'mcp_servers: {}\n', 'mcp_servers: {a: {}}'])(
  'Hermes can start from %j',
  async (config) => {
    expect((await installAgent(setUp('hermes', config).host, 'hermes')).state).toBe('installed');
  },
);

test.each([
  'mcp_servers = { time = { command = "uvx" } }\n',
  'instructions = """\n[mcp_servers.waybill]\nis how it looks\n[end]\n"""\n',
])('an edit that would change anything else is refused: %j', async (config) => {
  const { host, text } = setUp('codex', config);
  await expect(installAgent(host, 'codex')).rejects.toThrow('can’t edit it safely');
  expect(text()).toBe(config);
});

test.skipIf(process.platform === 'win32')(
  'a config linked from a dotfiles folder stays a link, with its mode',
  async () => {
    const { host, file } = setUp('codex', TYPED.codex);
    fs.renameSync(file, `${file}.real`);
    fs.chmodSync(`${file}.real`, 0o640);
    fs.symlinkSync(`${file}.real`, file);

    await installAgent(host, 'codex');

    expect(fs.readFileSync(`${file}.real`, 'utf8')).toContain('[mcp_servers.waybill]');
    expect(fs.statSync(file).mode & 0o777).toBe(0o640);
  },
);

test.each(AgentName.options)('%s is said to be missing until it has a program or has run', async (agent) => {
  const { host, status } = setUp(agent);
  const { found, problem } = await installAgent(host, agent);
  expect([found, problem?.fix]).toEqual([false, expect.stringContaining(`${agent}Command`)]);
  fs.mkdirSync(path.join(placesOf(agent, host.env).home, 'sessions'));
  expect(await status()).toMatchObject({ found: true, state: 'installed', problem: undefined });
});

test('Hermes’ active profile is followed, unless HERMES_HOME names a profile', () => {
  const { env } = setUp('hermes', '').host;
  const root = placesOf('hermes', env).home;
  const homeWith = (HERMES_HOME?: string) => path.relative(root, placesOf('hermes', { ...env, HERMES_HOME }).home);
  fs.writeFileSync(path.join(root, 'active_profile'), 'work\r\n');
  expect([homeWith(), homeWith(root), homeWith(path.join(root, 'profiles', 'play'))]).toEqual(
    ['work', 'work', 'play'].map((name) => path.join('profiles', name)),
  );
  fs.writeFileSync(path.join(root, 'active_profile'), 'default');
  expect(homeWith()).toBe('');
});

test('Codex desktop in WSL mode is never said to have a Windows Waybill, and keeps a Linux one', async () => {
  const mode = '[desktop]\nrunCodexInWindowsSubsystemForLinux = true\n';
  const { host, text, status } = setUp(
    'codex',
    `${mode}\n[mcp_servers.waybill]\ncommand = 'C:\\Waybill\\Waybill.exe'\n`,
  );
  expect(await status()).toMatchObject({ state: 'unusable', problem: { code: 'codex-wsl-mode' } });

  const runAs = (execPath: string) =>
    vi.stubGlobal('process', Object.create(process, { execPath: { value: execPath } }));
  onTestFinished(() => void vi.unstubAllGlobals());
  runAs('node');
  expect((await installAgent(host, 'codex')).state).toBe('installed');
  const fromWsl = text();
  runAs('C:\\Waybill\\Waybill.exe');
  await expect(installAgent(host, 'codex')).rejects.toMatchObject({ code: 'codex-wsl-mode' });
  expect(text()).toBe(fromWsl);
});
