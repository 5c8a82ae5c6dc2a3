import { clipboard, shell } from 'electron';
import * as z from 'zod';
import { copyPath, dragOut, markRead, open, reveal, saveTo, verify } from '../files/received';
import { asTask } from '../status/tasks';
import { call } from '../worker/owner';
import { ByFile, ById, Nothing, operation, request } from './request';

const Ids = z.array(z.string());
/** Any other scheme could start a program, or reach a file or a share. */
const Link = z.url({ protocol: /^(https?|mailto)$/ });

export const transferRequests = {
  cards: operation('cards', 'filter', 'search', 'offset', 'limit'),
  refs: operation('refs', 'filter', 'search', 'offset', 'limit'),
  card: operation('card', 'id'),
  wholeCards: operation('wholeCards', 'refs', 'filter', 'withFiles', 'newestOnly'),
  details: operation('details', 'id'),
  tree: operation('tree', 'id', 'offset', 'limit'),
  hasCodex: request(Nothing, () => call('hasCodex', {})),
  thread: operation('thread', 'id'),
  markRead: request(Ids, markRead),
  markSeen: request(z.strictObject({ ids: Ids }), (which) => asTask('markRead', [], () => call('markSeen', which))),
  markUnread: operation('markUnread', 'ids'),
  takePlain: operation('takePlain', 'locations'),
  dismissPlain: operation('dismissPlain', 'locations'),
  verify: request(ById, verify),
  quarantine: operation('quarantine', 'id'),
  release: request(ById, ({ id }) => asTask('verify', [id], () => call('release', { id }))),
  resend: operation('resend', 'id'),
  cancel: operation('cancel', 'id'),
  delete: request(Ids, (ids) => asTask('delete', [], () => call('deleteMany', { ids, undoable: true }))),
  undelete: operation('undelete', 'refs'),
  reply: operation('reply', 'id', 'verdict'),

  open: request(ByFile.partial({ path: true }), open),
  reveal: request(ByFile.partial({ path: true }), reveal),
  copyPath: request(ByFile.partial({ path: true }), copyPath),
  copyText: request(z.string(), (text) => clipboard.writeText(text)),
  openLink: request(Link, (link) => shell.openExternal(link)),
  saveTo: request(Ids, saveTo),
  dragOut: request(ByFile, dragOut),
};
