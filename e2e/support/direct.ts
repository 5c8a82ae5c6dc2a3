import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startTailnet, type Tailnet, type TailnetNode } from './tailnet';
import { CLI, must, type Side, startSide } from './waybill';

export type DirectSide = Side & { node: TailnetNode; port: number };

/** The arguments of the `peer add` line that a side has printed for the other. */
export function pastedLine(printed: string): string[] {
  const [, line] = /`?waybill (peer add \S+ --node \S+ --direct[^`\n]*)/.exec(printed) ?? [];
  if (!line) throw new Error(`No line to paste in: ${printed}`);
  return line.trim().split(' ');
}

/** Has `side` add `other`, and then each paste the line that the other printed. */
export async function pairDirectly(side: DirectSide, other: DirectSide): Promise<void> {
  const first = await side.run(['peer', 'add', other.name, '--node', other.node.name]);
  const second = await other.run(pastedLine(first.stdout + first.stderr));
  await must(side, ...pastedLine(second.stdout + second.stderr));
}

/** A tailnet whose Waybills run inside its namespace, where the daemons forward connections. */
export function useDirectTailnet() {
  let tailnet: Tailnet;
  let made = 0;
  const folder = mkdtempSync(path.join(tmpdir(), 'waybill-inside-'));
  const program = path.join(folder, 'waybill');
  beforeAll(async () => {
    tailnet = await startTailnet();
    const words = tailnet.command([process.execPath, CLI]).map((word) => `'${word}'`);
    writeFileSync(program, `#!/bin/sh\nexec ${words.join(' ')} "$@"\n`);
    chmodSync(program, 0o755);
  }, 600_000);
  afterAll(async () => {
    await tailnet.close();
    rmSync(folder, { recursive: true });
  });

  /** The nodes share one loopback, so each installation gets a port of its own. */
  async function install(name: string, node: TailnetNode, port = 20_000 + ++made): Promise<DirectSide> {
    const side = await startSide(name, { socket: node.socket, program });
    onTestFinished(side.close);
    await must(side, 'config', 'directPort', String(port));
    return { ...side, node, port };
  }

  async function machine(name: string, options?: Parameters<Tailnet['addNode']>[1]): Promise<DirectSide> {
    const node = await tailnet.addNode(`${name}-pc${++made}`, options);
    onTestFinished(node.stop);
    return install(name, node);
  }

  return {
    install,
    machine,
    command: (argv: string[]) => tailnet.command(argv),
    /** A tagged server, and a laptop that refuses every incoming connection. */
    async laptopAndServer() {
      const [laptop, server] = [await machine('laptop'), await machine('server', { tagged: true })];
      await laptop.node.cli('set', '--shields-up');
      return { laptop, server };
    },
    async throttle(rate: string | undefined) {
      await tailnet.throttle(rate);
      onTestFinished(() => tailnet.throttle(undefined));
    },
  };
}
