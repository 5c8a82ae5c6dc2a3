import fs from 'original-fs';
import { closeDrafts } from './drafts/compose';
import { appFile } from './places';
import { report } from './status/status';
import { startWorker, stopWorker } from './worker/owner';

/** "Try it on this computer": the worker swaps the real engine for a scratch pair. */
export async function startTrial(): Promise<void> {
  await closeDrafts();
  report({ trial: true });
  try {
    await startWorker(appFile('trial'));
  } catch (error) {
    await leaveTrial();
    throw error;
  }
}

/** The real engine comes back even if a file of the trial is held open. The next start removes what is left. */
export async function leaveTrial(): Promise<void> {
  await closeDrafts();
  await stopWorker();
  await removeTrial().finally(() => {
    report({ trial: false, setup: null, peers: [], recent: [] });
    return startWorker();
  });
}

export const removeTrial = () => fs.promises.rm(appFile('trial'), { recursive: true, force: true, maxRetries: 5 });
