import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { choosePeer, plainPeer, requirePeerOf } from '../peers/choose';
import { type Peer, Share } from '../settings/schema';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { existingFolder, fullPath } from '../system/files';
import { asOnDisk, realPath } from '../system/links';
import { isInPlace } from './confine';
import { requireShareable } from './contents';
import { recallAnswers } from './recall';

/* Which folders each peer may get files from. Nothing is shared until its owner says so. */

export const Shares = z.object({
  peer: z.string(),
  shares: z.array(Share.extend({ missing: z.boolean().optional().describe('Its folder is no longer there') })),
});
export type Shares = z.infer<typeof Shares>;

const describeShares = ({ name, shares = [] }: Peer): Shares => ({
  peer: name,
  shares: shares.map((share) => ({ ...share, ...(!isInPlace(share) && { missing: true }) })),
});

function withShare(peer: Peer, added: Share): Share[] {
  const { shares = [] } = peer;
  const namesake = shares.find(({ name }) => name === added.name);
  if (!namesake) return [...shares, added];
  if (namesake.dir === added.dir) return shares;
  throw misuse('share-exists', `${peer.name} already has a share called "${added.name}": ${namesake.dir}.`, {
    fix: 'Give this one another name with `--as NAME`.',
    params: { peer: peer.name, name: added.name, folder: namesake.dir },
  });
}

/** `typed` is a share's folder or its name. */
function withoutShare(peer: Peer, typed: string): Share[] {
  const { shares = [] } = peer;
  const folders = [fullPath(typed), realPath(asOnDisk(fullPath(typed)))];
  const rest = shares.filter(({ name, dir }) => name !== typed.normalize() && !folders.includes(fullPath(dir)));
  if (rest.length < shares.length) return rest;
  throw misuse('no-such-share', `${typed} is not shared with ${peer.name}.`, {
    fix: `\`waybill peer share ${peer.name}\` lists what is.`,
    params: { peer: peer.name, name: typed },
  });
}

async function newShare(engine: Engine, typed: string, name: string | undefined, call: Call): Promise<Share> {
  const folder = existingFolder(asOnDisk(fullPath(typed)));
  const dir = realPath(folder);
  await requireShareable(engine, dir, call.signal);
  const share = Share.safeParse({ name: (name ?? path.basename(folder)).normalize(), dir }).data;
  if (share) return share;
  throw misuse('bad-input', 'A share’s name is one word or phrase with no slash, as a folder’s is.', {
    fix: 'Give one with `--as NAME`.',
  });
}

/** Shares a folder with a peer, stops sharing it, or only lists that peer's shares. */
export async function share(
  engine: Engine,
  input: { name: string; dir?: string; as?: string; off?: boolean },
  call: Call,
): Promise<Shares> {
  const peer = choosePeer(engine.settings.read(), input.name);
  const edit = (change: (current: Peer) => Share[]) =>
    engine.settings.update((draft) => {
      const current = requirePeerOf(draft, { peerId: peer.id, peer: peer.name });
      const shares = change(current);
      current.shares = shares.length > 0 ? shares : undefined;
      return describeShares(current);
    });

  const named = input.as ?? input.dir;
  if (input.off) {
    if (named === undefined) throw misuse('bad-input', 'Name the folder or the share that is to be shared no longer.');
    const left = await edit((current) => withoutShare(current, named));
    const ended = (peer.shares ?? []).filter(({ name }) => !left.shares.some((one) => one.name === name));
    await recallAnswers(engine, peer.id, ended);
    return left;
  }
  if (named === undefined) return describeShares(peer);
  if (input.dir === undefined) throw misuse('bad-input', 'Name the folder to share.');
  if (peer.via === 'plain') throw plainPeer(peer.name);
  const added = await newShare(engine, input.dir, input.as, call);
  return edit((current) => withShare(current, added));
}
