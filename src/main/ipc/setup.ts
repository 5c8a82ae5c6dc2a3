import { isDeepStrictEqual } from 'node:util';
import { dialog, shell } from 'electron';
import * as z from 'zod';
import type { Input } from '../../core/api';
import { ArrivalRule } from '../../core/settings/schema';
import { type FixAction, misuse, Problem } from '../../core/system/errors';
import { logFile } from '../../core/system/log';
import { printableLine } from '../../core/text/printable';
import { pickFolder } from '../files/pick';
import { configDir } from '../places';
import { loadSetup } from '../status/follow';
import { wording } from '../status/language';
import { status } from '../status/status';
import { leaveTrial, startTrial } from '../trial';
import { call } from '../worker/owner';
import { Nothing, operation, request } from './request';

const Named = z.strictObject({ name: z.string() });

/** Runs a one-click fix as the engine gave it. The renderer only says which. */
async function runFix(fix?: FixAction) {
  if (!fix) throw misuse('already-fixed', 'That has changed in the meantime.');
  await call(fix.operation, fix.input as Input<FixAction['operation']>);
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

/** A page must not be able to name a program, or instruct an agent that has no sandbox, so the system's own dialog asks. */
async function setArrivalRule({ name, rule }: { name: string; rule: ArrivalRule | null }) {
  if (rule && rule.action !== 'codex') {
    const t = wording();
    const what = rule.action === 'command' ? rule.command : [t(`peers.rule.${rule.action}`)];
    const { response } = await dialog.showMessageBox({
      type: 'question',
      message: t(rule.action === 'command' ? 'peers.rule.confirm' : 'peers.rule.confirmAgent', { peer: name }),
      detail: [...what, rule.prompt ?? ''].map(printableLine).join('\n'),
      buttons: [t('common.cancel'), t('peers.rule.allow')],
      cancelId: 0,
    });
    if (response === 0) return null;
  }
  return call('updatePeer', { name, onArrival: rule });
}

export const setupRequests = {
  survey: request(Nothing, () => call('survey', {})),
  init: request(Named, (input) => call('init', input).then(loadSetup)),
  configure: operation(
    'configure',
    'language',
    'notifications',
    'dropTarget',
    'startAtLogin',
    'collectPlain',
    'undoSeconds',
    'allowCredentials',
  ),
  addPeer: operation('addPeer', 'name', 'fingerprint', 'port', 'plain', 'node'),
  addFolderPeer: request(Named.extend({ suggestion: z.int().optional() }), addFolderPeer),
  pairPeer: operation('pairPeer', 'name', 'fingerprint'),
  updatePeer: operation('updatePeer', 'name', 'rename', 'makeDefault', 'aliases', 'autoReview'),
  setArrivalRule: request(Named.extend({ rule: ArrivalRule.nullable() }), setArrivalRule),
  removePeer: operation('removePeer', 'name'),
  ignoreRequest: operation('ignoreRequest', 'name', 'node'),
  acceptRequest: request(Named.extend({ node: z.string() }), ({ name, node }) =>
    runFix(status.getState().requests.find((asked) => asked.name === name && asked.node === node)?.mend),
  ),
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
  startTrial: request(Nothing, startTrial),
  leaveTrial: request(Nothing, leaveTrial),
};
