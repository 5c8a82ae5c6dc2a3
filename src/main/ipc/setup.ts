import { isDeepStrictEqual } from 'node:util';
import { app, shell } from 'electron';
import * as z from 'zod';
import type { Input } from '../../core/api';
import { ArrivalRule, DEFAULT_PREFERENCES, ruleReplies } from '../../core/settings/schema';
import { type FixAction, misuse, Problem } from '../../core/system/errors';
import { logFile } from '../../core/system/log';
import { printableLine } from '../../core/text/printable';
import { confirmInDialog } from '../desktop/confirm';
import { whyNoDropTarget } from '../desktop/session';
import { quitUnlessPacking } from '../drafts/compose';
import type { Surface } from '../drafts/draft';
import { pickFolder } from '../files/pick';
import { configDir } from '../places';
import { loadSetup, refreshSetup } from '../status/follow';
import { wording } from '../status/language';
import { report, status } from '../status/status';
import { leaveTrial, startTrial } from '../trial';
import { call } from '../worker/owner';
import { Nothing, operation, type Request, request } from './request';
import { shareRequests } from './shares';

const Named = z.strictObject({ name: z.string() });

/** A new key inherits the peer's rule and shares, so replacing a pinned one takes the system's dialog. */
async function confirmNewKey({ name, node, fingerprint }: Input<'pairPeer'>): Promise<boolean> {
  const peer = (await call('peers', {})).peers.find((each) => each.name === name);
  // An alias finds no peer here, and so is asked about.
  if (peer && !peer.fingerprint) return true;
  const t = wording();
  const details = [
    t('peers.newKey.text', { name, node: node ?? peer?.node ?? name }),
    printableLine(fingerprint ?? ''),
  ];
  return confirmInDialog(t('peers.newKey.confirm', { name }), details, t('peers.newKey.allow'));
}

const NewKey = Named.extend({
  fingerprint: z.string().optional(),
  /** What else a pasted pairing line says of that side. */
  line: Named.extend({ port: z.int().optional() }).optional(),
});

async function pairPeer({ line, ...input }: z.infer<typeof NewKey>) {
  if (!(await confirmNewKey(input))) return;
  const { name, port = DEFAULT_PREFERENCES.directPort } = await call('pairPeer', input);
  if (!line) return;
  const saidPort = line.port ?? DEFAULT_PREFERENCES.directPort;
  if (saidPort !== port) await call('addPeer', { name, port: saidPort });
  if (line.name !== name) await call('updatePeer', { name, rename: line.name });
}

/** Offers a request as it is, but for input that `confirm` has the person turn down. */
const confirming = <In, Out>(
  { schema, run }: Request<In, Out>,
  confirm: (input: In) => boolean | Promise<boolean>,
) => ({
  schema,
  run: async (input: In, from: Surface) => ((await confirm(input)) ? run(input, from) : null),
});

function confirmCredentials({ allowCredentials }: Input<'configure'>) {
  const t = wording();
  return (
    !allowCredentials ||
    confirmInDialog(t('agents.confirmCredentials'), [t('agents.confirmCredentialsText')], t('common.allow'))
  );
}

function confirmAutoReview({ name: peer, autoReview }: Input<'updatePeer'>) {
  const t = wording();
  return (
    !autoReview || confirmInDialog(t('peers.confirmReviews', { peer }), [t('peers.codexReads')], t('common.allow'))
  );
}

/** Runs a one-click fix as the engine gave it. The renderer only says which. */
async function runFix(fix?: FixAction) {
  if (!fix) throw misuse('already-fixed', 'That has changed in the meantime.');
  if (fix.operation === 'pairPeer' && !(await confirmNewKey(fix.input as Input<'pairPeer'>))) return;
  await call(fix.operation, fix.input as Input<FixAction['operation']>);
}

const Asker = Named.extend({ node: z.string() });

/** Takes a pairing request down at once, since the engine's next report may have to wait for a peer that is slow. */
async function settleRequest({ name, node }: z.infer<typeof Asker>, settle: (accept?: FixAction) => Promise<unknown>) {
  const { requests } = status.getState();
  const settled = requests.find((asked) => asked.name === name && asked.node === node);
  report({ requests: requests.filter((asked) => asked !== settled) });
  await settle(settled?.mend).finally(refreshSetup);
}

/** `suggestion` counts into the folders that `survey` found; without it the person picks one. */
async function addFolderPeer({ name, suggestion }: { name: string; suggestion?: number }) {
  const folder =
    suggestion === undefined ? await pickFolder('setup') : (await call('survey', {})).localFolders[suggestion]?.folder;
  return folder ? call('addPeer', { name, folder }) : null;
}

async function changeWatched(change: (watched: string[]) => string[]) {
  await call('configure', { watch: change((await call('settings', {}))?.settings.watch ?? []) });
}

async function watchFolder() {
  const folder = await pickFolder('setup');
  if (folder) await changeWatched((watched) => [...new Set([...watched, folder])]);
}

/** The folders that the person has picked for tasks. A page may name only these, or the one that a rule has already. */
const taskFolders = new Set<string>();

async function pickTaskFolder() {
  const folder = await pickFolder('setup');
  if (folder) taskFolders.add(folder);
  return folder;
}

/** A page must not be able to name a program, or let an agent write, reply or run without a sandbox, so the system asks. */
async function confirmRule(peer: string, rule: ArrivalRule): Promise<boolean> {
  const { action, work, network, prompt = '' } = rule;
  if (action === 'codex' && !ruleReplies(rule)) return true;
  const t = wording();
  const what = action === 'command' ? rule.command : [t(`peers.rule.${action}`)];
  const lines = [...what, prompt].filter(Boolean).map(printableLine).join('\n');
  if (action === 'codex' && work === undefined)
    return confirmInDialog(t('peers.rule.confirmReplies', { peer }), [lines, t('peers.codexReads')], t('common.allow'));
  if (work === undefined) {
    const question = t(action === 'command' ? 'peers.rule.confirm' : 'peers.rule.confirmAgent', { peer });
    return confirmInDialog(question, [lines], t('peers.rule.allow'));
  }
  const hasSandbox = action === 'codex' || action === 'claude';
  const limits = hasSandbox ? (network ? 'withNetwork' : 'withoutNetwork') : 'noSandbox';
  const details = [lines, t('peers.rule.confirmFolder', { folder: work }), t(`peers.rule.${limits}`)];
  return confirmInDialog(t('peers.rule.confirmTasks', { peer }), details, t('peers.rule.allowTasks'));
}

async function setArrivalRule({ name, rule }: { name: string; rule: ArrivalRule | null }) {
  const saved = status.getState().peers.find((peer) => peer.name === name)?.onArrival;
  if (rule?.work !== undefined && rule.work !== saved?.work && !taskFolders.has(rule.work))
    throw misuse('not-allowed', 'A folder for tasks has to be picked.');
  return !rule || (await confirmRule(name, rule)) ? call('updatePeer', { name, onArrival: rule }) : null;
}

export const setupRequests = {
  ...shareRequests,
  survey: request(Nothing, () => call('survey', {})),
  init: request(Named, (input) => call('init', input).then(loadSetup)),
  configure: confirming(
    operation(
      'configure',
      'language',
      'notifications',
      'dropTarget',
      'startAtLogin',
      'collectPlain',
      'undoSeconds',
      'allowCredentials',
    ),
    confirmCredentials,
  ),
  addPeer: operation('addPeer', 'name', 'fingerprint', 'port', 'plain', 'node', 'addedAs'),
  addFolderPeer: request(Named.extend({ suggestion: z.int().optional() }), addFolderPeer),
  pairPeer: request(NewKey, pairPeer),
  updatePeer: confirming(
    operation('updatePeer', 'name', 'rename', 'makeDefault', 'aliases', 'autoReview'),
    confirmAutoReview,
  ),
  setArrivalRule: request(Named.extend({ rule: ArrivalRule.nullable() }), setArrivalRule),
  pickTaskFolder: request(Nothing, pickTaskFolder),
  removePeer: operation('removePeer', 'name'),
  ignoreRequest: request(Asker, (asker) => settleRequest(asker, () => call('ignoreRequest', asker))),
  acceptRequest: request(Asker, (asker) => settleRequest(asker, runFix)),
  fixProblem: request(Problem.pick({ code: true, params: true }), ({ code, params }) =>
    runFix(
      status.getState().problems.find((each) => each.code === code && isDeepStrictEqual(each.params, params))?.mend,
    ),
  ),
  watchFolder: request(Nothing, watchFolder),
  unwatchFolder: request(z.int(), (index) => changeWatched((watched) => watched.toSpliced(index, 1))),
  storeSize: request(Nothing, () => call('storeSize', {})),
  prune: operation('prune', 'olderThanSeconds', 'includeUnread', 'dryRun'),
  revealOwn: request(z.enum(['store', 'log']), (what) =>
    shell.showItemInFolder(what === 'log' ? logFile(configDir) : (status.getState().setup?.store ?? configDir)),
  ),
  about: request(Nothing, () => ({
    version: app.getVersion(),
    electron: process.versions.electron,
    whyNoDropTarget: whyNoDropTarget(),
  })),
  quit: request(Nothing, quitUnlessPacking),
  startTrial: request(Nothing, startTrial),
  leaveTrial: request(Nothing, leaveTrial),
};
