import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { firstLine } from './lifetime';
import { openNamespace } from './namespace';

const RELAY = `
  const [net, port, socket] = [require('node:net'), ...process.argv.slice(1)];
  net.createServer((agent) => require('node:stream').pipeline(agent, net.connect(socket), agent, () => {}))
    .listen(Number(port), '127.0.0.1', () => console.log('ready'));`;

const SET_BY_A_RULE = [
  'WAYBILL_AUTOMATIC',
  'WAYBILL_RUN',
  'HERMES_PREFILL_MESSAGES_FILE',
  'HERMES_WRITE_SAFE_ROOT',
  'CLAUDE_CODE_DISABLE_BACKGROUND_TASKS',
];

/** A developer's shell may set these too, so they get through only from a rule. */
const MOVED_BY_A_RULE = ['CODEX_HOME', 'CODEX_SQLITE_HOME'];

const passOn = (name: string) => `\${${name}:+"${name}=$${name}"}`;

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A place to run a real agent: a network with nothing but loopback, and an environment that holds only what is given. */
export async function openOffline() {
  const namespace = await openNamespace();
  const bridges: Server[] = [];
  return {
    folder: namespace.folder,

    /** Makes one of the tests' own loopback servers answer inside, at the same address. */
    admit: async (url: string) => {
      const { port } = new URL(url);
      const socket = join(namespace.folder, `${port}.sock`);
      const bridge = createServer((agent) => pipeline(agent, connect(Number(port), '127.0.0.1'), agent, () => null));
      bridges.push(bridge);
      await once(bridge.listen(socket), 'listening');
      const [program, ...args] = namespace.command([process.execPath, '-e', RELAY, port, socket]);
      await firstLine(spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] }).stdout, 'The relay');
    },

    /** Writes a script that runs `argv` inside, from anywhere. Of its caller's variables only those that a rule sets get through. */
    async launcher(name: string, argv: string[], env: Record<string, string>) {
      const file = join(namespace.folder, 'bin', name);
      const variables = Object.entries({ PATH: '/usr/bin:/bin', LANG: 'C.UTF-8', ...env }).map((pair) =>
        pair.join('='),
      );
      const enter = namespace.command(['env', '-i', ...variables]).map(quoted);
      const words = [
        ...enter,
        ...SET_BY_A_RULE.map(passOn),
        ...MOVED_BY_A_RULE.map((name) => `\${WAYBILL_AUTOMATIC:+${passOn(name)}}`),
        ...argv.map(quoted),
        '"$@"',
      ];
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, `#!/bin/sh\nexec ${words.join(' ')}\n`, { mode: 0o755 });
      return file;
    },

    async close() {
      for (const bridge of bridges) bridge.close();
      await namespace.close();
    },
  };
}
