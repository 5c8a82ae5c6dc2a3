import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { openConfig } from './config/file';
import { installAgent, listAgents, uninstallAgent } from './install';
import { AgentName, placesOf } from './known';

function setUp(agent: AgentName, config?: string | Buffer) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'waybill 민수 ')));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const script = path.join(home, 'waybill.cjs');
  fs.writeFileSync(script, '');
  const env = { HOME: home, USERPROFILE: home, WAYBILL_CLI: script, WAYBILL_HOME: 'relative' };
  const host = { env, configDir: path.join(home, 'waybill') };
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
    status: () => listAgents(host).agents.find((status) => status.agent === agent),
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
  test('gets the skill, and a server that starts by absolute path on the same home', () => {
    const { host, script, entry, status } = setUp(agent);
    expect(status()).toMatchObject({ found: false, state: 'absent' });

    const { state, skillFile } = installAgent(host, agent);

    expect(state).toBe('installed');
    expect(entry()).toMatchObject({
      command: process.execPath,
      args: [script, 'mcp'],
      env: { WAYBILL_HOME: host.configDir },
    });
    const header = parse(fs.readFileSync(skillFile, 'utf8').split('---\n')[1] ?? '') as Record<string, string>;
    expect(header.name).toBe(path.basename(path.dirname(skillFile)));
    expect(header.description?.length).toBeLessThanOrEqual(1024);
  });

  test.each([
    ['as typed', TYPED[agent]],
    ['as Notepad saves it', `\uFEFF${TYPED[agent].replaceAll('\n', '\r\n')}`],
  ])('has its config back byte for byte after two installs and an uninstall: %s', (_, config) => {
    const { host, text } = setUp(agent, config);
    const { skillFile } = installAgent(host, agent);
    const once = text();
    installAgent(host, agent);
    expect(text()).toBe(once);

    expect(uninstallAgent(host, agent).state).toBe('absent');
    expect(text()).toBe(config);
    expect(fs.existsSync(path.dirname(skillFile))).toBe(false);
  });

  test('is shown as outdated once Waybill has moved, and installing again keeps the user’s own additions', () => {
    const { host, script, entry, status } = setUp(agent, TYPED[agent]);
    installAgent(host, agent);
    const own = { tools: { send: { approval_mode: 'approve' } } };
    openConfig(placesOf(agent, host.env)).save({ ...entry(), ...own, env: { ...entry()?.env, LANG: 'ko' } });
    fs.renameSync(script, `${script}.moved`);
    expect(status()?.state).toBe('outdated');

    installAgent({ ...host, env: { ...host.env, WAYBILL_CLI: `${script}.moved`, WAYBILL_HOME: '' } }, agent);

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
    (config) => {
      const { host, file, status } = setUp(agent, config);
      expect(() => installAgent(host, agent)).toThrow(file);
      expect(fs.readFileSync(file)).toEqual(Buffer.from(config));
      expect(status()?.problem?.code).toBe('agent-config-broken');
      expect(JSON.stringify(status())).not.toContain('sk-secret');
      expect(fs.existsSync(status()?.skillFile ?? file)).toBe(false);
    },
  );

  test('reads back any path as it was written', () => {
    const { host, entry } = setUp(agent, TYPED[agent]);
    const awkward = fc.constantFrom('C:\\Users\\me', '"', "'", ' #', ': ', '한', 'on', '[x]', '10:30', ' ');
    fc.assert(
      fc.property(fc.string({ unit: awkward, minLength: 1 }), (configDir) => {
        installAgent({ ...host, configDir }, agent);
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
  (config) => {
    expect(installAgent(setUp('hermes', config).host, 'hermes').state).toBe('installed');
  },
);

test.each([
  'mcp_servers = { time = { command = "uvx" } }\n',
  'instructions = """\n[mcp_servers.waybill]\nis how it looks\n[end]\n"""\n',
])('an edit that would change anything else is refused: %j', (config) => {
  const { host, text } = setUp('codex', config);
  expect(() => installAgent(host, 'codex')).toThrow('can’t edit it safely');
  expect(text()).toBe(config);
});

test.skipIf(process.platform === 'win32')('a config linked from a dotfiles folder stays a link, with its mode', () => {
  const { host, file } = setUp('codex', TYPED.codex);
  fs.renameSync(file, `${file}.real`);
  fs.chmodSync(`${file}.real`, 0o640);
  fs.symlinkSync(`${file}.real`, file);

  installAgent(host, 'codex');

  expect(fs.readFileSync(`${file}.real`, 'utf8')).toContain('[mcp_servers.waybill]');
  expect(fs.statSync(file).mode & 0o777).toBe(0o640);
});
