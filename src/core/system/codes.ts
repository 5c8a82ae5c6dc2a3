import type { Reason } from './reasons';
/*
 * Every code that Waybill's own errors can have. Programs match on them, so a released one keeps its meaning. The
 * compiler asks for the Korean of each new one that the window can meet.
 */

type General = 'failed' | 'stopped' | 'bad-input' | 'lock-held' | 'quote-in-path' | 'no-such-folder';

type Disk = 'disk-full' | 'disk-refused' | 'disk-failed' | 'no-access' | 'name-refused';

type Setup =
  | 'not-set-up'
  | 'name-needed'
  | 'name-taken'
  | 'settings-broken'
  | 'settings-newer'
  | 'key-broken'
  | 'trust-broken'
  | 'store-missing'
  | 'store-foreign'
  | 'store-not-moved'
  | 'not-watching'
  | 'watcher-version'
  | 'share-missing'
  | 'watch-folder-missing';

type Peers =
  | 'no-peer'
  | 'unknown-peer'
  | 'peer-exists'
  | 'peer-removed'
  | 'plain-peer'
  | 'upgrade-peer'
  | 'not-paired'
  | 'pairing-waiting'
  | 'unknown-request'
  | 'ambiguous-request'
  | 'misaddressed'
  | 'moved-here'
  | 'peer-elsewhere'
  | 'folder-unavailable';

type Tailscale =
  | `tailscale-${'missing' | 'stopped' | 'logged-out' | 'failed'}`
  | `node-${'unknown' | 'unresolved' | 'gone' | 'expired' | 'is-self' | 'not-yours' | 'unsupported'}`
  | `peer-${'offline' | 'unreachable' | 'refuses'}`
  | 'not-operator'
  | 'taildrop-off'
  | 'upload-stalled'
  | 'upload-busy';

type Direct =
  | `direct-${'closed' | 'blocked' | 'silent' | 'not-waybill' | 'port-taken' | 'no-address' | 'cut'}`
  | `direct-${'misnamed' | 'unconfirmed' | 'wrong-key' | 'refused' | 'too-large' | 'peer-full' | 'peer-failed'}`
  | 'bad-fingerprint'
  | 'own-fingerprint';

type Sending =
  | `file-${'missing' | 'unreadable' | 'changed'}`
  | 'nothing-to-send'
  | 'not-a-file'
  | 'database-open'
  | 'name-not-utf8'
  | 'whole-disk'
  | 'secret'
  | 'withheld'
  | 'unsendable'
  | 'self-check'
  | 'already-verified'
  | 'already-handed-off'
  | 'sender-unknown'
  | 'no-reply';

type Stored =
  | 'unknown-id'
  | 'wrong-state'
  | 'record-damaged'
  | 'no-envelope'
  | 'no-such-file'
  | 'payload-unchecked'
  | 'changed'
  | 'has-edits'
  | 'too-late-to-undo'
  | 'not-a-transfer'
  | 'plain-gone';

type WorkingCopies =
  | 'not-one-folder'
  | 'no-base'
  | 'no-working-copy'
  | 'several-working-copies'
  | 'other-branch'
  | 'unsettled-conflict'
  | 'missing-base'
  | 'version-gone'
  | 'no-changes'
  | 'nothing-to-apply'
  | 'not-proven'
  | 'changed-meanwhile'
  | 'apply-unfinished'
  | 'not-applied'
  | 'cannot-undo';

type Shares = 'not-shared' | 'get-refused' | 'bad-answer' | 'share-exists' | 'no-such-share';

type Rules =
  | `rule-${'missing' | 'failed' | 'interrupted' | 'loop' | 'no-answer'}`
  | 'no-rule'
  | `run-${'stopped' | 'timed-out' | 'ended'}`
  | 'sandbox-missing'
  | 'work-folder-unsafe'
  | 'changes-not-sent'
  | 'task-folder-blocked'
  | 'last-rule-failed'
  | 'job-running'
  | 'job-withdrawn'
  | 'already-answered'
  | 'automatic'
  | 'deleted'
  | 'not-a-review'
  | 'review-failed';

type Agents =
  | `agent-${'missing' | 'failed' | 'not-connected' | 'config-broken' | 'config-unusual'}`
  | `codex-${'missing' | 'failed' | 'busy' | 'signed-out' | 'timeout' | 'no-answer' | 'sandbox' | 'wsl-mode'}`
  | 'hermes-no-mcp'
  | 'not-asked'
  | 'answer-sent';

type Telegram =
  | `telegram-${'not-connected' | 'token' | 'chat-needed' | 'too-large' | 'file-count'}`
  | `telegram-${'unreachable' | 'no-answer' | 'busy' | 'refused'}`;

type App = 'engine-restarted' | 'engine-failing' | 'cannot-open' | 'already-fixed';

/** The codes that the window can meet, and so must have words for. */
export type WindowCode =
  | General
  | Disk
  | Setup
  | Peers
  | Tailscale
  | Direct
  | Sending
  | Stored
  | WorkingCopies
  | Shares
  | Rules
  | Agents
  | Telegram
  | App;

/** Only the command line, agents and programs meet these. */
type OtherCode =
  | `bad-${'usage' | 'glob' | 'offset' | 'verdict'}`
  | `service-${'failed' | 'unsupported' | 'ends-at-logout' | 'ends-with-wsl'}`
  | 'ambiguous-id'
  | 'cancelled'
  | 'rejected'
  | 'timed-out'
  | 'still-working'
  | 'not-allowed'
  | 'unsafe-destination'
  | 'not-the-lead'
  | 'review-open'
  | 'revise-failed'
  | 'not-initialized'
  | 'already-initialized';

/** An envelope's refusal has its reason for a code. */
export type ErrorCode = WindowCode | OtherCode | Reason;
