import { ipcMain, type IpcMainInvokeEvent } from 'electron';
import * as z from 'zod';
import { misuse } from '../../core/system/errors';
import { describeIssue } from '../../core/system/json';
import { compose, drop } from '../drafts/compose';
import { endsOwnDrag } from '../files/received';
import { connectInbox, inboxWindow, showInbox } from '../windows/inbox';
import { ORIGIN } from '../windows/origin';
import { followToast } from '../windows/toast';
import { agentRequests } from './agents';
import { changeRequests } from './changes';
import { barRequests, Destination, draftRequests } from './drafts';
import { outcomeOf } from './outcome';
import { Nothing, type Request, request } from './request';
import { setupRequests } from './setup';
import { transferRequests } from './transfers';
import { workingCopyRequests } from './working-copy';

/** Everything that a page may ask. It names transfers and peers, never a path on disk. */
const requests = {
  ...transferRequests,
  ...changeRequests,
  ...workingCopyRequests,
  ...draftRequests,
  ...setupRequests,
  ...agentRequests,
  connect: request(Nothing, connectInbox),
  showInbox: request(z.string().optional(), (id) => showInbox(id ? { to: 'card', id } : undefined)),
  closeInbox: request(Nothing, () => inboxWindow()?.close()),
  followToast: request(Nothing, followToast),
};
export type Requests = typeof requests;

const Bytes = z.strictObject({ name: z.string().regex(/^[^\\/:\p{Cc}]+$/u), bytes: z.instanceof(Uint8Array) });

const Files = Destination.extend({ files: z.array(z.union([z.string().min(1), Bytes])).min(1) });

/** Paths come only on this channel, which the preload fills from files that were really dropped or pasted. */
const fileRequests = {
  drop: request(Files.omit({ into: true, replyTo: true }), ({ files, to }, from) =>
    endsOwnDrag(files.filter((file) => typeof file === 'string')) ? undefined : drop(files, from, to),
  ),
  addToDraft: request(Files, ({ files, ...destination }) => compose(files, destination)),
};

/** The inbox may ask for anything on offer, and the small pages only for what they are there to do. */
const FLOATING_NEEDS: Partial<Record<string, string[]>> = {
  '/drop-target.html': ['showInbox', 'drop'],
  '/drafts.html': ['showInbox', ...Object.keys(barRequests)],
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
      return asked.run(parsed.data as never, event.sender === inboxWindow()?.webContents ? 'window' : 'floating');
    }),
  );
}

export function serveRequests(): void {
  serve('request', requests);
  serve('files', fileRequests);
}
