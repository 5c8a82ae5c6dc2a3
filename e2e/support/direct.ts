import { chownSync, cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Tailnet, TailnetNode } from './tailnet';
import { CLI, must, openSide, type Side, startSide } from './waybill';

export type DirectSide = Side & { node: TailnetNode; port: number };

/** The arguments of the `peer add` line that a side has printed for the other. */
export function pastedLine(printed: string): string[] {
  const [, line] = /`?waybill (peer add \S+ --node \S+ --direct[^`\n]*)/.exec(printed) ?? [];
  if (!line) throw new Error(`No line to paste in: ${printed}`);
  return line.trim().split(' ');
}

/** Has `side` add `other`, and then each paste the line that the other printed. */
export async function pairDirectly(side: Side, other: Side & { node: TailnetNode }, ...flags: string[]): Promise<void> {
  const first = await side.run(['peer', 'add', other.name, '--node', other.node.name, ...flags]);
  const second = await other.run(pastedLine(first.stdout + first.stderr));
  await must(side, ...pastedLine(second.stdout + second.stderr));
}

function launcher(file: string, words: string[]): string {
  writeFileSync(file, `#!/bin/sh\nexec ${words.map((word) => `'${word}'`).join(' ')} "$@"\n`, { mode: 0o755 });
  return file;
}

/**
 * An installation that runs on its node's network, where it can listen for direct peers.
 * Nodes with no TUN device share one loopback, so there each needs a port of its own.
 */
export async function startInsideTailnet(name: string, node: TailnetNode, port: number): Promise<DirectSide> {
  const folder = mkdtempSync(path.join(path.dirname(node.socket), 'bin-'));
  const program = launcher(path.join(folder, 'waybill'), node.command([process.execPath, CLI]));
  const side = await startSide(name, { socket: node.socket, program });
  await must(side, 'config', 'directPort', String(port));
  return { ...side, node, port };
}

/** The same, run by a user who is neither root nor Tailscale's operator. */
export async function startAsOrdinaryUser(
  tailnet: Pick<Tailnet, 'command'>,
  name: string,
  node: TailnetNode,
): Promise<Side> {
  // `daemon`, which every Linux has. Tailscale runs as `nobody`.
  const user = 1;
  // That user may not be able to read this checkout.
  const copy = path.join(path.dirname(node.socket), 'cli');
  cpSync(path.dirname(CLI), copy, { recursive: true });
  const asUser = ['setpriv', `--reuid=${user}`, `--regid=${user}`, '--clear-groups'];
  const words = tailnet.command([...asUser, process.execPath, path.join(copy, path.basename(CLI))]);
  const side = openSide(name, { socket: node.socket, program: launcher(path.join(copy, 'waybill'), words) });
  for (const folder of [side.root, side.downloads]) chownSync(folder, user, user);
  await must(side, 'init', '--name', name, '--watch', side.downloads);
  return side;
}
