import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import spawn from 'cross-spawn';
import { expect, onTestFinished, test } from 'vitest';
import { version } from '../package.json';
import { available } from './support/needs';
import { must, openSide, type Side, startSide, treeOf } from './support/waybill';

const timeout = 300_000;

function output(program: string, args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv } = {}): string {
  const { status, stdout, stderr, error } = spawn.sync(program, args, { ...options, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} ${args.join(' ')}: ${error?.message ?? stdout + stderr}`);
  return stdout.trim();
}

/** A server with a fresh clone of the working tree. It shares only npm's registry settings and cache with us. */
function openServer() {
  const side = openSide('hermes');
  onTestFinished(side.close);
  const clone = path.join(side.root, 'the clone');
  const prefix = path.join(side.root, 'global');
  const tracked = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of tracked.toString().split('\0').filter(existsSync)) cpSync(file, path.join(clone, file));
  mkdirSync(path.join(prefix, 'lib'), { recursive: true });

  const env = Object.fromEntries(Object.entries(side.env).filter(([name]) => !/^(npm_|GIT_)/i.test(name)));
  for (const key of ['registry', 'userconfig', 'globalconfig', 'cache']) {
    env[`npm_config_${key}`] = output('npm', ['config', 'get', key]);
  }
  // Or the checkout's own tools could hide one that the install lacks.
  const folders = process.env.PATH?.split(path.delimiter).filter((folder) => !folder.includes('node_modules'));
  Object.assign(env, { PATH: folders?.join(path.delimiter), npm_config_prefer_offline: 'true' });

  const inClone = (program: string, ...args: string[]) => output(program, args, { cwd: clone, env });
  const install = (what: string) =>
    output('npm', ['install', '-g', '--allow-git=root', '--prefix', prefix, what], { cwd: side.root, env });
  return { side, clone, prefix, inClone, install };
}

async function expectWorkingCommand(side: Side, prefix: string) {
  const [bin, lib] = process.platform === 'win32' ? ['', ''] : ['bin', 'lib'];
  const waybill = (...args: string[]) =>
    output(path.join(prefix, bin, 'waybill'), args, { cwd: side.root, env: side.env });
  const installed = path.join(prefix, lib, 'node_modules/waybill');
  expect(readdirSync(installed)).not.toContain('node_modules');
  expect(readdirSync(path.join(installed, 'dist'))).toEqual(['cli']);
  expect(readFileSync(path.join(installed, 'dist/cli/NOTICES.txt'), 'utf8')).toMatch(/^zod .*\n\nMIT License/m);
  expect(waybill('--version')).toBe(version);
  expect(waybill('try')).toMatch(/Arrived intact at server[^]*hash-mismatch[^]*now reads: .*Hello, world/);

  const peer = await startSide('codex');
  onTestFinished(peer.close);
  waybill('init', '--name', 'hermes', '--node', 'server', '--watch', side.downloads);
  await must(peer, 'peer', 'add', 'hermes', '--node', 'server', '--folder', side.downloads);
  const { self } = await peer.json<'peers'>('peer', 'list');
  waybill('peer', 'add', 'codex', '--node', self.node, '--folder', peer.downloads);
  waybill('send', side.write('plan.md', 'the plan'));
  const { received } = await peer.json<'receive'>('receive');
  expect(treeOf(received[0]?.payloadDir ?? '')).toEqual({ 'plan.md': Buffer.from('the plan') });

  const { skillFile } = JSON.parse(waybill('agent', 'install', 'claude', '--json')) as { skillFile: string };
  expect(readFileSync(skillFile, 'utf8')).toBe(readFileSync('assets/skill/SKILL.md', 'utf8'));
}

test.skipIf(!available('time'))(
  'a tarball packed from a fresh clone installs a working command',
  { timeout },
  async () => {
    const { side, clone, prefix, inClone, install } = openServer();
    const tarball = inClone('npm', 'pack', '--silent', '--pack-destination', side.root);
    const fetched = readdirSync(path.join(clone, 'node_modules'));
    expect(fetched.filter((name) => /electron|openai|playwright|react|typescript/.test(name))).toEqual([]);
    rmSync(clone, { recursive: true });
    install(path.join(side.root, tarball));
    await expectWorkingCommand(side, prefix);
  },
);

test.skipIf(!available('time'))('a git URL installs a working command, and again over it', { timeout }, async () => {
  const { side, clone, prefix, inClone, install } = openServer();
  inClone('git', 'init');
  inClone('git', 'add', '.');
  inClone('git', '-c', 'user.name=Test', '-c', 'user.email=test@example.org', 'commit', '--message=Snapshot');
  const url = `git+${pathToFileURL(clone).href}`;
  install(url);
  // npm 10 can't replace any package that is built from git.
  if (inClone('npm', '--version').startsWith('10.')) inClone('npm', 'uninstall', '-g', '--prefix', prefix, 'waybill');
  install(url);
  rmSync(clone, { recursive: true });
  await expectWorkingCommand(side, prefix);
});
