import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { taildropSource } from '../../src/core/transport/taildrop/source';
import { taildropTransport } from '../../src/core/transport/taildrop/transport';
import { connectTailscale, type Tailscale } from '../../src/core/transport/tailscale/tailscale';
import { scratch } from '../../src/core/transport/testing/scratch';
import type { Upload } from '../../src/core/transport/transport';
import { startTailnet, type TailnetNode } from './tailnet';

/* The Taildrop transport on its own, without an engine above it, on a node of the test tailnet. */

export async function startDeskAndServer() {
  const tailnet = await startTailnet();
  return { tailnet, desk: await tailnet.addNode('desk'), server: await tailnet.addNode('server') };
}

export const on = (node: TailnetNode, env = {}) => connectTailscale({ WAYBILL_TAILSCALE_SOCKET: node.socket, ...env });
export const inbox = (node: TailnetNode) => taildropSource(on(node));
export const route = (from: Tailscale, node: string, nodeId?: string) =>
  taildropTransport(from).route({ node, nodeId });
export const send = async (from: Tailscale, to: TailnetNode, upload: Upload) =>
  (await route(from, to.name)).deliver(upload);

export async function expectArrived(node: TailnetNode, { name, file }: Upload) {
  const arrival = (await inbox(node).list()).find((each) => each.name === name);
  const copy = path.join(scratch(), 'copy');
  expect(await arrival?.copyTo(copy)).toBe(true);
  expect(readFileSync(copy).equals(readFileSync(file))).toBe(true);
  await arrival?.remove();
}
