import { setTimeout as sleep } from 'node:timers/promises';
import { parseEnvelopeName } from '../../envelope/name';
import { hasCode } from '../../system/errors';
import type { WaitingFile } from '../tailscale/daemon';
import type { Tailscale } from '../tailscale/tailscale';
import type { Arrival, Source } from '../transport';

const RECONNECT_MS = 1000;
const LOOK_FOR_INSTALL_MS = 30_000;

/** The daemon's own inbox. */
export function taildropSource(tailscale: Tailscale): Source {
  return {
    async list() {
      const waiting = await tailscale.withDaemon((daemon) => daemon.waiting());
      return waiting.filter(({ name }) => parseEnvelopeName(name)).map((file) => arrival(tailscale, file));
    },
    watch(hint) {
      const stop = new AbortController();
      const running = keepListening(tailscale, hint, stop.signal);
      return () => {
        stop.abort();
        return running;
      };
    },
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

async function keepListening(tailscale: Tailscale, hint: () => void, signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted;) {
    let pause = RECONNECT_MS * Math.min(++failures, 5);
    const onNews = () => {
      [failures, pause] = [0, RECONNECT_MS];
      hint();
    };
    try {
      await tailscale.withDaemon((daemon) => daemon.listen(onNews, signal));
    } catch (error) {
      // Whatever is wrong with Tailscale, listing reports that.
      if (hasCode(error, 'tailscale-missing')) pause = LOOK_FOR_INSTALL_MS;
    }
    await sleep(pause, undefined, { signal }).catch(() => undefined);
  }
}
