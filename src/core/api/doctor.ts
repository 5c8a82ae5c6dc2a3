import { accessSync, constants, existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { version } from '../../../package.json';
import { failedRules, unreadyAgents } from '../daemon/rule-checks';
import type { Engine } from '../engine';
import { scanSources, needsTailscale, readLeft } from '../inbox/collect';
import { batchesOf } from '../inbox/sightings';
import { noPeer } from '../peers/choose';
import { moveProblems } from '../peers/moves';
import { describePeers } from '../peers/overview';
import { learnSelf, partiesWith } from '../peers/reach';
import { describeRequests } from '../peers/requests';
import { pairingWith } from '../settings/trust';
import { PlainFile } from '../store/events';
import { isWatched, otherVersionWatchers } from '../store/watchers';
import { distinct, FREE_SOME_SPACE, FixableProblem, notYet, problemOf } from '../system/errors';
import { freeBytes, fullPath } from '../system/files';
import { logFile } from '../system/log';
import { formatBytes } from '../text/format';
import { defaultWatchFolders } from '../transport/downloads';

export const Diagnosis = z.object({
  ok: z.boolean(),
  problems: z.array(FixableProblem),
  plain: z.array(PlainFile).describe('Files with no envelope that wait to be taken in'),
  watcherRunning: z.boolean(),
  log: z.string(),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

/** A check gives the problems that it finds, or throws one. */
type Check = (engine: Engine) => FixableProblem[] | Promise<FixableProblem[]>;

const LOW_SPACE_BYTES = 100 * 2 ** 20;

const key: Check = (engine) => {
  if (engine.settings.exists()) engine.key();
  return [];
};

const store: Check = (engine) => {
  let dir = engine.store().root;
  while (!existsSync(dir) && dir !== path.dirname(dir)) dir = path.dirname(dir);
  accessSync(dir, constants.W_OK);
  const free = freeBytes(dir);
  if (free >= LOW_SPACE_BYTES) return [];
  const params = { free: formatBytes(free), folder: dir };
  throw notYet('disk-full', `Only ${params.free} is free in ${dir}, and an arrival needs twice its size.`, {
    fix: FREE_SOME_SPACE,
    params,
  });
};

const tailscale: Check = async (engine) => {
  if (!engine.settings.exists() || needsTailscale(engine.settings.read())) await engine.tailscale.check();
  return [];
};

/** A server has no Downloads, and that is no fault. */
const watchedFolders: Check = async (engine) => {
  const missing = engine.settings
    .read()
    .watch.map(fullPath)
    .filter((folder) => !existsSync(folder));
  const defaults = missing.length > 0 ? await defaultWatchFolders(engine.env) : [];
  return missing
    .filter((folder) => !defaults.includes(folder))
    .map((folder) => ({
      code: 'watch-folder-missing',
      message: `The watched folder ${folder} is not there.`,
      fix: 'Create or mount it, or choose others with `waybill init --watch DIR`.',
      params: { folder },
    }));
};

const peers: Check = async (engine) => {
  const listed = (await describePeers(engine)).peers;
  if (listed.length === 0) return [problemOf(noPeer())];
  return listed.flatMap((peer): FixableProblem[] => {
    if (peer.problem) return [peer.problem];
    if (peer.pairing !== 'waiting') return [];
    const { name, node } = partiesWith(engine, peer).sender;
    const hello = pairingWith(engine.trust.read(), peer.id)?.hello;
    const params = { peer: peer.name, node: peer.node, name, ownNode: node };
    if (hello && !hello.rejected) {
      const first = peer.toAddUs
        ? `On ${peer.node}, check that Waybill is called ${peer.name}, and run \`${peer.toAddUs}\`. `
        : '';
      const fix = `${first}Both sides must collect: with the app, \`waybill watch\` or \`waybill receive\`.`;
      return [
        {
          code: 'pairing-waiting',
          message: `${peer.name} has not answered our hello yet.`,
          fix,
          params,
          temporary: true,
        },
      ];
    }
    const message = hello ? `${peer.name} refused our hello (${hello.rejected ?? ''}).` : `${peer.name} is not paired.`;
    const fix = `Check its node, then run \`waybill peer pair ${peer.name} --node NODE\`.`;
    return [{ code: 'not-paired', message, fix, params, mend: { operation: 'pairPeer', input: { name: peer.name } } }];
  });
};

const listening: Check = async ({ direct }) => {
  await direct.tryListening();
  return direct.listeningProblems();
};

/** An arrival that could not be collected is a problem for as long as it waits. */
function arrivalProblems(engine: Engine, { waiting, plain, problems }: Awaited<ReturnType<typeof scanSources>>) {
  const there = [...waiting.map(({ arrival }) => arrival), ...plain.flatMap(({ files }) => files)];
  const places = new Set(there.map(({ location }) => location));
  return [...problems, ...readLeft(engine).filter(({ params }) => places.has(params?.left ?? ''))];
}

const disagreements: Check = (engine) =>
  describeRequests(engine)
    .filter(({ kind }) => kind !== 'new')
    .map(({ kind, message, fix, mend, name, node, knownAs = name }) => ({
      code: kind,
      message,
      fix,
      mend,
      params: { name, node, knownAs },
    }));

/** What will stop an installed service, such as logging out or WSL's idle shutdown. */
const service: Check = async (engine) => {
  if (process.platform !== 'linux') return [];
  const { problem } = await (await import('../integrations/service/service')).serviceStatus(engine);
  return problem ? [problem] : [];
};

/** An upgrade leaves the old watcher running, which may not read the new settings and lacks the new features. */
const watcherVersions: Check = (engine) =>
  otherVersionWatchers(engine).map((watcher) => {
    const params = { pid: String(watcher.pid), theirs: watcher.version ?? '0.2 or older', ours: version };
    return {
      code: 'watcher-version',
      message: `Waybill ${params.theirs} is still watching (process ${params.pid}), and this is ${version}.`,
      fix: 'Restart the app or `waybill watch`. For the service, run `waybill service install` again.',
      params,
    };
  });

const moves: Check = async (engine) => {
  // Whatever is wrong with Tailscale is another check's to say.
  if (engine.trust.read().self) await learnSelf(engine).catch(() => undefined);
  return moveProblems(engine);
};

const CHECKS = [
  watcherVersions,
  store,
  key,
  tailscale,
  watchedFolders,
  listening,
  moves,
  peers,
  disagreements,
  unreadyAgents,
  failedRules,
  service,
];

export async function diagnose(engine: Engine): Promise<Diagnosis> {
  const run = async (check: Check) => {
    try {
      return await check(engine);
    } catch (error) {
      return [problemOf(error)];
    }
  };
  let plain: PlainFile[] = [];
  const arrivals: Check = async () => {
    const found = await scanSources(engine);
    plain = batchesOf(found.plain).flatMap(({ files }) => files);
    return arrivalProblems(engine, found);
  };
  const problems = distinct((await Promise.all([...CHECKS, arrivals].map(run))).flat());
  return {
    ok: problems.length === 0,
    problems,
    plain,
    watcherRunning: isWatched(engine),
    log: logFile(engine.configDir),
  };
}
