import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { v7 as uuid } from 'uuid';
import type { Engine } from '../engine';
import { ANNOUNCEMENT } from '../envelope/announcement';
import type { Ack, ManifestDraft } from '../envelope/manifest';
import { formatEnvelopeName } from '../envelope/name';
import { pack } from '../envelope/pack';
import type { Peer } from '../settings/schema';
import { editPairing, owesUpgradeHello, pairingWith, THIS_VERSION } from '../settings/trust';
import { withStaging } from '../store/store';
import type { Reached } from './reach';

/** A hello or an ack is a kilobyte. If it takes this long the peer is gone, and it stays due. */
const TIMEOUT_MS = 8_000;

type Message = { kind: 'ack'; ack: Ack } | { kind: 'stop'; stop: string; withdrawn?: true };

/** Sends what pairing has left due, and then lets `work` send acks and stops over the same route. */
export async function withMessages(
  engine: Engine,
  peer: Peer,
  { route, sender, recipient }: Reached,
  work: (send: (message: Message) => Promise<void>) => Promise<void>,
  /** False for a route to another machine than the peer's, which must get none of its pairing. */
  withPairing = true,
): Promise<void> {
  await withStaging(engine.store(), async (staging) => {
    const fileOf = (transferId: string) => path.join(staging, transferId);

    const packMessage = (transferId: string, fields: Partial<ManifestDraft>) =>
      pack(
        { transferId, createdAt: new Date().toISOString(), sender, recipient, ...ANNOUNCEMENT, ...fields },
        { files: [], folders: [], omitted: [] },
        { file: fileOf(transferId), key: engine.key(), maxUnpackedBytes: engine.settings.read().maxUnpackedBytes },
      );

    const packHello = (transferId: string) =>
      packMessage(transferId, { kind: 'hello', nonce: randomBytes(32).toString('hex') });
    const deliver = (transferId: string) =>
      route.deliver({
        file: fileOf(transferId),
        name: formatEnvelopeName({ sender: sender.name, recipient: recipient.name, transferId }),
        series: `${sender.name}-to-${recipient.name}`,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });

    async function send(message: Message): Promise<void> {
      const transferId = uuid();
      await packMessage(transferId, message);
      await deliver(transferId);
    }

    /** The same bytes each time, since their hash is what the answer must quote. */
    async function sendHello(): Promise<void> {
      const hello = pairingWith(engine.trust.read(), peer.id)?.hello;
      if (!hello?.due) return;
      const { transferId } = hello;
      const edit = (change: Partial<typeof hello>) =>
        engine.trust.update((draft) => {
          const open = pairingWith(draft, peer.id)?.hello;
          if (open?.transferId === transferId) Object.assign(open, change);
        });
      if (hello.packed) {
        writeFileSync(fileOf(transferId), hello.packed.base64, 'base64');
      } else {
        const { sha256 } = await packHello(transferId);
        await edit({ packed: { base64: readFileSync(fileOf(transferId), 'base64'), envelopeSha256: sha256 } });
      }
      await deliver(transferId);
      await edit({ due: false });
    }

    /** It opens no pairing, so nothing waits for its answer. That tells us the peer's features in turn. */
    async function sendUpgradeHello(): Promise<void> {
      const pairing = pairingWith(engine.trust.read(), peer.id);
      if (!pairing || !owesUpgradeHello(pairing)) return;
      const transferId = uuid();
      await packHello(transferId);
      await deliver(transferId);
      await engine.trust.update((draft) => (editPairing(draft, peer.id).greetedAs = THIS_VERSION));
    }

    if (!withPairing) return work(send);
    await sendHello();
    await sendUpgradeHello();
    for (const hello of pairingWith(engine.trust.read(), peer.id)?.owed ?? []) {
      await send({ kind: 'ack', ack: { ...hello, state: 'verified' } });
      await engine.trust.update((draft) => {
        const pairing = editPairing(draft, peer.id);
        pairing.owed = pairing.owed.filter((owed) => owed.envelopeSha256 !== hello.envelopeSha256);
      });
    }
    for (const ack of pairingWith(engine.trust.read(), peer.id)?.declined ?? []) {
      await send({ kind: 'ack', ack });
      await engine.trust.update((draft) => {
        const pairing = editPairing(draft, peer.id);
        pairing.declined = pairing.declined?.filter((owed) => !isDeepStrictEqual(owed, ack));
      });
    }
    await work(send);
  });
}
