import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { version } from '../package.json';
import { available } from './support/needs';
import { asPhone } from './support/phone';
import { startTailnet, type Tailnet, type TailnetNode } from './support/tailnet';
import { startTaskAgent } from './support/task-agents';
import { openTranscript, transcriptsOf } from './support/transcript';
import { CLI, must, openSide, pair, type Side, treeOf } from './support/waybill';

const GUIDE = readFileSync(new URL('../docs/guide.md', import.meta.url), 'utf8');
const TRANSCRIPTS = transcriptsOf(GUIDE);

/** Every section of the guide, under the name by which a test below plays it. */
const SECTIONS = {
  install: 'Install',
  pair: 'Pair two machines',
  send: 'Send and receive',
  project: 'Work on a project',
  task: 'Give a task',
  get: 'Get a file',
  phones: 'Phones',
  servers: 'Tagged and shared servers',
  space: 'Free space',
  move: 'Move to a new machine',
  upgrade: 'Upgrade and uninstall',
};

/** Plays a section. `before` has what happens off the page before a command. */
async function play(section: string, sides: Record<string, Side>, before: Record<string, () => unknown> = {}) {
  const playStep = openTranscript();
  for (const step of TRANSCRIPTS.get(section) ?? []) {
    const side = sides[step.side];
    if (!side) throw new Error(`"${section}" has no side called ${step.side}.`);
    await before[step.command]?.();
    await playStep(side, step);
    // The service managers are stand-ins, so this starts what they would.
    if (step.command === 'waybill service install') await side.watch();
  }
}

function addProgram(side: Side, name: string, script: string): void {
  chmodSync(side.write(`bin/${name}`, `#!/bin/sh\n${script}\n`), 0o755);
}

const commandLine = (words: string[]) => `exec ${words.map((word) => `'${word}'`).join(' ')} "$@"`;

/** A machine with the guide's files, whose shell finds `waybill`, and no real service manager or global npm folder. */
function openMachine(name: string, options?: Parameters<typeof openSide>[1]): Side {
  const side = openSide(name, options);
  onTestFinished(side.close);
  const prefix = path.join(side.root, 'npm');
  side.env.npm_config_prefix = prefix;
  side.env.npm_config_offline = 'true';
  side.env.PATH = [path.join(prefix, 'bin'), path.join(side.root, 'bin'), process.env.PATH].join(path.delimiter);
  addProgram(side, 'waybill', commandLine(options?.program ? [options.program] : [process.execPath, CLI]));
  addProgram(side, 'systemctl', 'true');
  addProgram(side, 'loginctl', 'echo yes');
  side.write('plan.md', 'The plan\n');
  return side;
}

/** Paired through folders, with the server watching. */
async function deskAndServer() {
  const desk = openMachine('desk');
  const server = openMachine('server');
  for (const side of [desk, server]) await must(side, 'init', '--name', side.name, '--watch', side.downloads);
  await pair(desk, server);
  await server.watch();
  desk.write('images/cover.png', 'A picture');
  desk.write('client/README.md', '# Client\n');
  desk.write('client/config.sh', 'tries=1\n\n\npause=1\n\n\nlog=off\n');
  desk.write('client/.gitignore', 'dist/\n');
  desk.write('client/.env', 'TOKEN=mine\n');
  desk.write('client/dist/app.js', 'built\n');
  execFileSync('git', ['init', '--quiet', 'client'], { cwd: desk.root, env: desk.env });
  server.write('logs/build.log', 'Build passed\n');
  return { desk, server };
}

/** What `npm pack` writes, without building again under the other tests. e2e/install.test.ts runs the real one. */
function addTarball(side: Side): void {
  const packed = path.dirname(side.write('package/package.json', readFileSync('package.json')));
  cpSync(path.dirname(CLI), path.join(packed, 'dist/cli'), { recursive: true });
  execFileSync('tar', ['-czf', `waybill-${version}.tgz`, 'package'], { cwd: side.root });
}

const read = (side: Side, file: string) => readFileSync(path.join(side.root, file), 'utf8');

test('every section of the guide is played, and has its commands in blocks that are played', () => {
  expect([...TRANSCRIPTS.keys()]).toEqual(Object.values(SECTIONS));
  expect(new Set(GUIDE.match(/^```.+/gm))).toEqual(new Set(['```console', '```json']));
});

test.skipIf(!available('posix')).each([
  ['desk$ false', 'exited with 1'],
  ['desk$ echo one; echo two\ntwo\none', 'did not print "one"'],
  ['desk$ echo 11111111\naaaaaaaa\ndesk$ echo 22222222\naaaaaaaa', 'did not print "aaaaaaaa"'],
])('an example that goes otherwise than shown fails: %j', async (block, fault) => {
  const steps = transcriptsOf(`## Wrong\n\`\`\`console\n${block}\n\`\`\`\n`).get('Wrong') ?? [];
  const desk = openMachine('desk');
  const playStep = openTranscript();
  const playAll = async () => {
    for (const step of steps) await playStep(desk, step);
  };
  await expect(playAll()).rejects.toThrow(fault);
});

// The guide's `sed -i` and the stand-ins for systemd are Linux's, as is this need.
describe.skipIf(!available('namespace'))('the guide', { timeout: 300_000 }, () => {
  test('installs the command', async () => {
    const server = openMachine('server');
    addTarball(server);
    await play(SECTIONS.install, { server });
    expect(existsSync(path.join(server.root, 'npm/bin/waybill'))).toBe(true);
  });

  test('sends, gets, frees space, upgrades and uninstalls', async () => {
    const sides = await deskAndServer();
    addTarball(sides.server);
    for (const section of [SECTIONS.send, SECTIONS.get, SECTIONS.space, SECTIONS.upgrade]) await play(section, sides);
    expect(read(sides.server, 'drafts/plan.md')).toBe('The plan\n');
    expect(treeOf(path.join(sides.desk.root, 'copies'))).toEqual({ 'logs/build.log': Buffer.from('Build passed\n') });
    expect(existsSync(path.join(sides.server.root, 'npm/bin/waybill'))).toBe(false);
  });

  test('works on a project', async () => {
    const sides = await deskAndServer();
    await sides.desk.watch();
    await play(SECTIONS.project, sides);
    expect(read(sides.desk, 'client/config.sh')).toBe('tries=5\n\n\npause=9\n\n\nlog=on\n');
  });

  test('gives a task to the real Codex', async () => {
    const sides = await deskAndServer();
    const codex = await startTaskAgent('codex', sides.server);
    codex.script(
      { run: "sed -i 's/tries=1/tries=5/' config.sh" },
      { say: 'The client now tries five times. The tests pass.' },
      { run: "sed -i 's/log=off/log=on/' config.sh" },
      { say: 'Logging is on.' },
      { run: 'sleep 600' },
    );
    await play(SECTIONS.task, sides);
    await expect.poll(() => sides.server.json<'status'>('status')).toMatchObject({ running: { count: 0 } });
  });
});

function machineOn(tailnet: Tailnet, name: string, node: TailnetNode): Side {
  // Inside the tailnet's network, where it can listen for a direct peer.
  const launcher = openMachine('launcher');
  addProgram(launcher, 'waybill', commandLine(node.command([process.execPath, CLI])));
  const side = openMachine(name, { socket: node.socket, program: path.join(launcher.root, 'bin/waybill') });
  side.env.USER = 'root';
  addProgram(side, 'sudo', commandLine([]));
  addProgram(side, 'tailscale', commandLine([tailnet.tailscale, `--socket=${node.socket}`]));
  return side;
}

test.skipIf(!available('tailnet'))(
  'the guide pairs, reaches a phone and a tagged server, and moves, on a real tailnet',
  { timeout: 600_000 },
  async () => {
    const tailnet = await startTailnet();
    onTestFinished(tailnet.close);
    const deskNode = await tailnet.addNode('desk');
    const phone = asPhone(await tailnet.addNode('pixel-8'));
    const sides = {
      desk: machineOn(tailnet, 'desk', deskNode),
      server: machineOn(tailnet, 'server', await tailnet.addNode('server')),
      cloud: machineOn(tailnet, 'cloud', await tailnet.addNode('build-1', { tagged: true })),
      laptop: machineOn(tailnet, 'laptop', await tailnet.addNode('laptop')),
    };
    await play(SECTIONS.pair, sides);
    await play(SECTIONS.phones, sides, { 'waybill receive': () => phone.send(deskNode, { 'photo.jpg': 'A photo' }) });
    expect(await phone.fetch()).toEqual({ 'plan.md': Buffer.from('The plan\n') });
    await play(SECTIONS.servers, sides);
    cpSync(sides.desk.home, sides.laptop.home, { recursive: true });
    await play(SECTIONS.move, sides);
  },
);
