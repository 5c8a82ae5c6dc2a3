import { app } from 'electron';
import { distinct, type FixableProblem, hasCode, type Problem } from '../../core/system/errors';
import { chooseLanguage } from '../../locales';
import { call, onWorkerEvent } from '../worker/owner';
import { coalesce } from './coalesce';
import { report, status } from './status';
import { claimForTask } from './tasks';
import { SILENCE_MS, withEvent, withoutSilent, type Work } from './work';

const RECENT = 5;
const ENGINE_FAILING: Problem = {
  code: 'engine-failing',
  message: 'Waybill’s engine keeps stopping, so nothing is being sent or received.',
  fix: 'Run `waybill doctor` in a terminal. If that finds nothing, install Waybill again.',
};
const NO_PEERS = { peers: [], requests: [] };
const NO_TRANSFERS = { transfers: [], counts: { unread: 0, quarantine: 0 } };

/** Without usable settings an operation fails, and `doctor` says why. A worker that died has said nothing about them. */
const orElse =
  <T>(nothing: T) =>
  (error: unknown) => {
    if (hasCode(error, 'engine-restarted')) throw error;
    return nothing;
  };

export async function loadSetup(): Promise<void> {
  const [setup, { peers, requests }, telegram] = await Promise.all([
    call('settings', {}).catch(orElse(null)),
    call('peers', {}).catch(orElse(NO_PEERS)),
    call('telegram', {}).catch(orElse(null)),
  ]);
  // First run is told from an inbox without peers by its history, so that must be known from the start.
  if (!status.getState().loaded) await loadRecent();
  const language = chooseLanguage(setup?.settings.language ?? 'system', app.getPreferredSystemLanguages());
  report({ loaded: true, setup, peers, requests, telegram, language });
}

/** These have a place of their own: first run, the peer's status, a pairing request, or a transfer's card. */
const SHOWN_ELSEWHERE = [
  'not-set-up',
  'no-peer',
  'peer-offline',
  'new-key',
  'other-name',
  'direct-unconfirmed',
  'direct-wrong-key',
  'last-rule-failed',
  'no-reply',
];
/** Until a peer is chosen nothing needs Tailscale, and the list of machines says what is wrong with it. */
const ABOUT_TAILSCALE = /^(tail|not-operator)/;

function problemsToShow(found: FixableProblem[], hasPeer: boolean): FixableProblem[] {
  return distinct(
    found.filter(({ code }) => !SHOWN_ELSEWHERE.includes(code) && (hasPeer || !ABOUT_TAILSCALE.test(code))),
  );
}

let watcherProblems: Problem[] = [];

const refreshProblems = coalesce(async () => {
  const { problems } = await call('doctor', { probe: false });
  report({ problems: problemsToShow([...problems, ...watcherProblems], status.getState().peers.length > 0) });
}, 100);

/** Asks again about what can change without an event: who is online, and what is wrong. The latter can take seconds. */
export const refreshSetup = coalesce(async () => {
  await loadSetup();
  refreshProblems();
}, 100);

/** Only who is online, which is cheap enough to ask every few seconds. The rest is asked if that has changed. */
export const refreshPresence = coalesce(async () => {
  const { peers } = await call('peers', {});
  const presenceOf = (all: typeof peers) => all.map(({ online }) => online).join();
  if (presenceOf(peers) === presenceOf(status.getState().peers)) report({ peers });
  else refreshSetup();
}, 100);

async function loadRecent() {
  const { transfers, counts } = await call('list', { limit: RECENT, cards: true }).catch(orElse(NO_TRANSFERS));
  report({ recent: transfers, counts });
}

const refreshTransfers = coalesce(async () => {
  report({ revision: status.getState().revision + 1 });
  await loadRecent();
}, 100);

/** Keeps the status in step with the engine. */
export function followEngine(): void {
  let work: Work[] = [];
  const reportWork = coalesce(() => report({ work }), 100);
  const forgetSilent = setTimeout(() => {
    work = withoutSilent(work, Date.now());
    reportWork();
    if (work.length > 0) forgetSilent.refresh();
  }, SILENCE_MS / 6);

  onWorkerEvent((event) => {
    switch (event.type) {
      case 'started':
      case 'progress':
      case 'completed':
        if (claimForTask(event)) break;
        if (work.length === 0) forgetSilent.refresh();
        work = withEvent(work, event, Date.now());
        reportWork();
        break;
      case 'transfer':
        if (event.direction === 'out') refreshPresence();
        refreshTransfers();
        break;
      case 'removed':
        refreshTransfers();
        break;
      case 'restarted':
        [work, watcherProblems] = [[], []];
        report({ workers: status.getState().workers + 1, plain: [] });
        reportWork();
        refreshTransfers();
        refreshSetup();
        break;
      case 'waits':
        report({ wait: event.waits[0] ?? null });
        break;
      case 'failing':
        report({ problems: [ENGINE_FAILING] });
        break;
      case 'setup':
        refreshTransfers();
        refreshSetup();
        break;
      case 'paired':
      case 'request':
        refreshSetup();
        break;
      case 'problems':
        watcherProblems = event.problems;
        refreshTransfers();
        refreshSetup();
        break;
      case 'plain':
        report({ plain: event.batches });
        break;
      case 'rescan':
      case 'cancelling':
      case 'codex':
      case 'leaving':
        break;
    }
  });
  setInterval(refreshSetup, 60_000);
}
