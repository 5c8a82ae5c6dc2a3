import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { invoke } from './api';
import { createEngine } from './create-engine';
import type { Engine } from './engine';

/* Two real sides in a scratch folder, each the other's folder peer, for trying Waybill with no second machine. */

const mailbox = (dir: string, name: string) => path.join(dir, `for-${name}`);

/** One of the two. Repeating it after a crash changes nothing. */
export async function openTrialSide(dir: string, name: string, peer: string, env = process.env): Promise<Engine> {
  const engine = createEngine({
    ...env,
    WAYBILL_HOME: path.join(dir, name),
    WAYBILL_TAILSCALE_SOCKET: path.join(dir, 'no-tailscale'),
  });
  if (engine.settings.exists()) return engine;
  for (const owner of [name, peer]) await mkdir(mailbox(dir, owner), { recursive: true });
  await invoke(engine, 'init', { name, node: 'localhost', watch: [mailbox(dir, name)] });
  await invoke(engine, 'addPeer', { name: peer, node: 'localhost', folder: mailbox(dir, peer) });
  return engine;
}

/** Delivers a file with one bit of it changed on the way. It must be one that is stored as it is: short, or compressed already. */
export async function sendDamaged(dir: string, from: Engine, file: string): Promise<void> {
  const { envelope } = await invoke(from, 'pack', { paths: [file], out: dir });
  const [bytes, content] = await Promise.all([readFile(envelope), readFile(file)]);
  const inside = bytes.indexOf(content.subarray(0, 64)) + Math.floor(content.length / 2);
  bytes.writeUInt8(bytes.readUInt8(inside) ^ 1, inside);
  await writeFile(path.join(from.settings.read().peers[0]?.folder ?? dir, path.basename(envelope)), bytes);
}
