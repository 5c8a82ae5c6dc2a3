import { distinct, type FixableProblem } from '../../core/system/errors';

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

export function problemsToShow(found: FixableProblem[], hasPeer: boolean): FixableProblem[] {
  return distinct(
    found.filter(({ code }) => !SHOWN_ELSEWHERE.includes(code) && (hasPeer || !ABOUT_TAILSCALE.test(code))),
  );
}
