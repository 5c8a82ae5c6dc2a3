import { app, dialog } from 'electron';
import { problemOf } from '../../core/system/errors';
import { announce } from '../desktop/notifications';
import { wording } from '../status/language';
import { status } from '../status/status';
import { inboxWindow, showInbox } from '../windows/inbox';
import { call } from '../worker/owner';

let sendsUnderWay = 0;

export function underWay<T>(send: Promise<T>): Promise<T> {
  sendsUnderWay += 1;
  return send.finally(() => (sendsUnderWay -= 1));
}

/** What is packed goes out after the next start. What is still being packed would vanish without a word. */
export async function quitUnlessPacking(): Promise<void> {
  const { work } = status.getState();
  if (sendsUnderWay > 0 && work.some((each) => each.direction === 'out' && each.progress?.phase !== 'handingOff')) {
    const t = wording();
    const buttons = [t('common.cancel'), t('tray.quit')];
    const asked = { type: 'warning' as const, message: t('tray.stillPacking'), buttons, cancelId: 0 };
    if ((await dialog.showMessageBox(asked)).response === 0) return;
  }
  app.quit();
}

/** A send that fails before it is packed leaves no card, so the person is told in the window or by a notification. */
export function tellOfFailure(error: unknown, peer: string | undefined): void {
  const problem = problemOf(error);
  if (problem.code === 'stopped') return;
  if (inboxWindow() || !peer) showInbox({ to: 'problem', problem });
  else announce({ kind: 'failed', peer, problem });
}

/** One drop is one transfer, to the peer that is shown as the fixed one. */
export async function sendAtOnce(paths: string[]): Promise<void> {
  const to = status.getState().peers[0]?.name;
  await underWay(call('send', { paths, to })).catch((error: unknown) => tellOfFailure(error, to));
}
