import type { WaitingFile } from '../tailscale/daemon';
import type { Tailscale } from '../tailscale/tailscale';
import type { Arrival, Source } from '../transport';

/** The daemon's own inbox. */
export function taildropSource(tailscale: Tailscale): Source {
  return {
    async list() {
      const waiting = await tailscale.withDaemon((daemon) => daemon.waiting());
      return waiting.map((file) => arrival(tailscale, file));
    },
    watch: (hint) => tailscale.watch(hint),
  };
}

function arrival(tailscale: Tailscale, waiting: WaitingFile): Arrival {
  return {
    ...waiting,
    location: `taildrop:${waiting.name}`,
    isGrowing: () => Promise.resolve(false), // The daemon lists only whole files.
    copyTo: (file, onProgress) => tailscale.withDaemon((daemon) => daemon.fetch(waiting, file, onProgress)),
    remove: () =>
      tailscale.withDaemon(async (daemon) => {
        const now = (await daemon.waiting()).find(({ name }) => name === waiting.name);
        if (now?.size === waiting.size) await daemon.discard(waiting.name);
      }),
  };
}
