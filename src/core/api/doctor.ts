import { accessSync, constants, existsSync } from 'node:fs';
import * as z from 'zod';
import { version } from '../../../package.json';
import { failedRules, unattendedPeers, unreadyAgents } from '../daemon/rule-checks';
import type { Engine } from '../engine';
import { scanSources, needsTailscale, readLeft } from '../inbox/collect';
import { batchesOf } from '../inbox/sightings';
import { checkPeers, type Finding } from '../peers/health';
import { moveProblems } from '../peers/moves';
import { learnSelf } from '../peers/reach';
import { describeRequests } from '../peers/requests';
import { isInPlace } from '../shares/confine';
import { PlainFile } from '../store/events';
import { isWatched, otherVersionWatchers } from '../store/watchers';
import { distinct, FREE_SOME_SPACE, FixableProblem, notYet, problemOf } from '../system/errors';
import { freeBytes, fullPath, nearestExisting } from '../system/files';
import { logFile } from '../system/log';
import { formatBytes } from '../text/format';
import { defaultWatchFolders } from '../transport/downloads';

export const Diagnosis = z.object({
  ok: z.boolean(),
  problems: z.array(FixableProblem),
  notes: z.array(FixableProblem).describe('What is worth knowing, and needs no fix'),
  plain: z.array(PlainFile).describe('Files with no envelope that wait to be taken in'),
  watcherRunning: z.boolean(),
  log: z.string(),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

/** A check gives the problems that it finds, or throws one. */
type Check = (engine: Engine) => Finding[] | Promise<Finding[]>;

const LOW_SPACE_BYTES = 100 * 2 ** 20;

const key: Check = (engine) => {
  if (engine.settings.exists()) engine.key();
  return [];
};

const store: Check = (engine) => {
  const dir = nearestExisting(engine.store().root);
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

/** The peer is told only that the path is not shared, so this side has to notice. */
const sharedFolders: Check = (engine) =>
  engine.settings.read().peers.flatMap(({ name: peer, shares = [] }) =>
    shares
      .filter((share) => !isInPlace(share))
      .map(({ name, dir: folder }) => ({
        code: 'share-missing',
        message: `The folder ${folder}, which is shared with ${peer}, is not there.`,
        fix: `Put it back, or stop sharing it with \`waybill peer share ${peer} "${name}" --off\`.`,
        params: { peer, folder },
      })),
  );

const tailscaleVersion: Check = async ({ tailscale }) => {
  const params = await tailscale.outdated().catch(() => undefined);
  if (!params) return [];
  const message = `Tailscale ${params.version} is older than the ${params.needed} that Waybill needs for all it does.`;
  const fix = 'Sending works. Update it to be sure of taking calls from direct peers, and files from phones.';
  return [{ code: 'tailscale-old', message, fix, params, harmless: true }];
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
  tailscaleVersion,
  watchedFolders,
  sharedFolders,
  moves,
  disagreements,
  unattendedPeers,
  unreadyAgents,
  failedRules,
  service,
];

export async function diagnose(engine: Engine, { probe = true } = {}): Promise<Diagnosis> {
  const run = async (check: Check): Promise<Finding[]> => {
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
  const peers: Check = () => checkPeers(engine, probe);
  const problems: FixableProblem[] = [];
  const notes: FixableProblem[] = [];
  for (const { harmless, ...found } of distinct((await Promise.all([...CHECKS, peers, arrivals].map(run))).flat()))
    (harmless ? notes : problems).push(found);
  return {
    ok: problems.length === 0,
    problems,
    notes,
    plain,
    watcherRunning: isWatched(engine),
    log: logFile(engine.configDir),
  };
}
