import { ipcMain, type IpcMainInvokeEvent } from 'electron';
import * as z from 'zod';
import { misuse } from '../../core/system/errors';
import { describeIssue } from '../../core/system/json';
import { addToDraft } from '../files/draft';
import { endsOwnDrag } from '../files/received';
import { sendAtOnce } from '../files/send';
import { connectInbox, inboxWindow, showInbox } from '../windows/inbox';
import { ORIGIN } from '../windows/origin';
import { followToast } from '../windows/toast';
import { agentRequests } from './agents';
import { outcomeOf } from './outcome';
import { Nothing, type Request, request } from './request';
import { setupRequests } from './setup';
import { transferRequests } from './transfers';

/** Everything that a page may ask. It names transfers and peers, never a path on disk. */
const requests = {
  ...transferRequests,
  ...setupRequests,
  ...agentRequests,
  connect: request(Nothing, connectInbox),
  showInbox: request(Nothing, () => showInbox()),
  closeInbox: request(Nothing, () => inboxWindow()?.close()),
  followToast: request(Nothing, followToast),
};
export type Requests = typeof requests;

const Bytes = z.strictObject({ name: z.string().regex(/^[^\\/:\p{Cc}]+$/u), bytes: z.instanceof(Uint8Array) });

/** Paths come only on this channel, which the preload fills from files that were really dropped or pasted. */
const fileRequests = {
  drop: request(z.array(z.string().min(1)).min(1), (paths) => (endsOwnDrag(paths) ? undefined : sendAtOnce(paths))),
  addToDraft: request(z.array(z.union([z.string().min(1), Bytes])), addToDraft),
};

/** The inbox may ask for anything on offer, and the two small pages only for what they are there to do. */
const FLOATING_NEEDS: Partial<Record<string, string[]>> = {
  '/drop-target.html': ['showInbox', 'drop', 'addToDraft'],
  '/toast.html': ['followToast'],
};

function mayAsk({ sender, senderFrame }: IpcMainInvokeEvent, name: string): boolean {
  if (senderFrame?.origin !== ORIGIN || senderFrame.parent) return false;
  return sender === inboxWindow()?.webContents || !!FLOATING_NEEDS[new URL(senderFrame.url).pathname]?.includes(name);
}

function serve(channel: string, table: Record<string, Request>) {
  const offered = new Map(Object.entries(table));
  ipcMain.handle(channel, (event, name: string, input: unknown) =>
    outcomeOf(() => {
      const asked = offered.get(name);
      if (!asked || !mayAsk(event, name)) throw misuse('not-allowed', 'This page may not ask for that.');
      const parsed = asked.schema.safeParse(input, { reportInput: true });
      if (!parsed.success) throw misuse('bad-input', `${describeIssue(parsed.error)}.`);
      return asked.run(parsed.data as never);
    }),
  );
}

export function serveRequests(): void {
  serve('request', requests);
  serve('files', fileRequests);
}
