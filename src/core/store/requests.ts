import type { Manifest } from '../envelope/manifest';
import { isListing, requestIn } from '../envelope/request';
import type { TransferRecord } from './record';
import { lastEvent, type NewEvent } from './timeline';

/** What a request for files, or a listing, starts its timeline with. Neither is ever unread. Nothing for any other transfer. */
export function requestEvents(manifest: Manifest | undefined): NewEvent[] | undefined {
  if (requestIn(manifest)) return [{ event: 'requested' }, { event: 'seen' }];
  return manifest && isListing(manifest) ? [{ event: 'seen' }] : undefined;
}

/** It asks for files, and has been neither answered nor refused. */
export const isOpenRequest = ({ area, events }: Pick<TransferRecord, 'area' | 'events'>) =>
  area === 'inbox' && lastEvent(events, 'requested', 'replied', 'noReply')?.event === 'requested';

/** A transfer's `request` and `answer`. A listing's entries stay in its manifest. */
export function describeRequest(manifest: Manifest | undefined) {
  const { path, leftOut = 0 } = manifest?.answer ?? {};
  return { request: requestIn(manifest), answer: path === undefined ? undefined : { path, leftOut } };
}
