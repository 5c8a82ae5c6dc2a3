import { folderSource } from './folder/source';
import { folderTransport } from './folder/transport';
import { taildropSource } from './taildrop/source';
import { taildropTransport } from './taildrop/transport';
import type { Tailscale } from './tailscale/tailscale';
import type { Source } from './transport';

/** The ways out, by a peer's `via`. */
export const createTransports = (tailscale: Tailscale) => ({
  folder: folderTransport,
  taildrop: taildropTransport(tailscale),
  plain: taildropTransport(tailscale),
});

/** The ways in. Every platform needs both kinds, since some Tailscale apps move arrivals to Downloads. */
export const createSources = (tailscale: Tailscale, folders: string[]): Source[] => [
  taildropSource(tailscale),
  ...folders.map(folderSource),
];
