import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Tailnet, TailnetNode } from './tailnet';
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

/**
 * An installation that runs inside the tailnet's namespace, where the daemons forward connections.
 * The nodes share one loopback, so each needs a port of its own.
 */
export async function startInsideTailnet(
  tailnet: Tailnet,
  name: string,
  node: TailnetNode,
  port: number,
): Promise<DirectSide> {
  const program = path.join(path.dirname(node.socket), 'waybill');
  const words = tailnet.command([process.execPath, CLI]).map((word) => `'${word}'`);
  if (!existsSync(program)) writeFileSync(program, `#!/bin/sh\nexec ${words.join(' ')} "$@"\n`, { mode: 0o755 });
  const side = await startSide(name, { socket: node.socket, program });
  await must(side, 'config', 'directPort', String(port));
  return { ...side, node, port };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
