import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import type { ManifestDraft } from '../envelope/manifest';
import { formatEnvelopeName } from '../envelope/name';
import { pack } from '../envelope/pack';
import type { Peer } from '../settings/schema';
import type { Route } from '../transport/transport';
import type { Parties } from './reach';
import { pairingWith } from './trust';

/** A hello or an ack is a kilobyte. If it takes this long the peer is gone, and it stays due. */
const PATIENCE_MS = 8_000;

/** An open route to a peer, with a scratch folder to pack hellos and acks in. */
export interface Line extends Parties {
  engine: Engine;
  route: Route;
  staging: string;
}

export const fileFor = (line: Line, transferId: string) => path.join(line.staging, transferId);

export function packMessage(line: Line, transferId: string, fields: Partial<ManifestDraft>) {
  const { engine, sender, recipient } = line;
  return pack(
    { transferId, createdAt: new Date().toISOString(), sender, recipient, ...fields },
    { files: [], folders: [], omitted: [] },
    { file: fileFor(line, transferId), key: engine.key(), maxUnpackedBytes: engine.settings.read().maxUnpackedBytes },
  );
}

export function deliver(line: Line, transferId: string): Promise<void> {
  const [sender, recipient] = [line.sender.name, line.recipient.name];
  return line.route.deliver({
    file: fileFor(line, transferId),
    name: formatEnvelopeName({ sender, recipient, transferId }),
    series: `${sender}-to-${recipient}`,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
}

/** Sends our open hello if it is due: the same bytes each time, since its hash is what the answer must quote. */
export async function sendHello(line: Line, peer: Peer): Promise<void> {
  const { trust } = line.engine;
  const hello = pairingWith(trust.read(), peer.name)?.hello;
  if (!hello?.due) return;
  const { transferId } = hello;
  const edit = (change: Partial<typeof hello>) =>
    trust.update((draft) => {
      const open = pairingWith(draft, peer.name)?.hello;
      if (open?.transferId === transferId) Object.assign(open, change);
    });

  if (hello.packed) {
    writeFileSync(fileFor(line, transferId), hello.packed.base64, 'base64');
  } else {
    const { sha256 } = await packMessage(line, transferId, { kind: 'hello', nonce: randomBytes(32).toString('hex') });
    await edit({ packed: { base64: readFileSync(fileFor(line, transferId), 'base64'), envelopeSha256: sha256 } });
  }
  await deliver(line, transferId);
  await edit({ due: false });
}
