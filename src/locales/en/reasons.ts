import type { Reason } from '../../core/system/reasons';

/**
 * `lead` says what is wrong, `short` says it in the room that a card has, and `advice` says what to do.
 * The others are used when the refusal has their values.
 */
export type ReasonWords = Record<
  Reason,
  { short: string; lead: string; advice: string; leadWithPath?: string; facts?: string }
>;

const sendAgain = 'Ask {{peer}} to send it again.';
const notWaybill = 'Waybill never makes such an envelope, so check where it came from.';
const aboutPath = 'It concerns {{path}}.';

export const reason: ReasonWords = {
  'malformed-zip': { short: 'damaged envelope', lead: 'The envelope is cut short or damaged.', advice: sendAgain },
  'encrypted-entry': {
    short: 'encrypted file',
    lead: 'It holds an encrypted file, which can’t be checked.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'special-entry': {
    short: 'link or special file',
    lead: 'It holds a link or another special file.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'unsafe-path': {
    short: 'unsafe path',
    lead: 'A path in it is not safe to unpack.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'duplicate-name': {
    short: 'clashing names',
    lead: 'Two names in it would overwrite each other.',
    facts: aboutPath,
    advice: 'Ask {{peer}} to rename one.',
  },
  'manifest-missing': { short: 'no manifest', lead: 'It has no manifest to check it against.', advice: notWaybill },
  'manifest-invalid': { short: 'invalid manifest', lead: 'Its manifest can’t be understood.', advice: notWaybill },
  'unsupported-version': {
    short: 'unknown format',
    lead: 'It is in a format that this Waybill doesn’t know.',
    advice: 'Update Waybill, then release it.',
  },
  'name-mismatch': {
    short: 'misnamed envelope',
    lead: 'The envelope’s name disagrees with its manifest.',
    advice: sendAgain,
  },
  'wrong-recipient': {
    short: 'for someone else',
    lead: 'It is addressed to someone else.',
    facts: 'It is for {{actual}}.',
    advice: 'Check how {{peer}} has added this side.',
  },
  'unknown-sender': {
    short: 'unknown sender',
    lead: 'The sender is not a known peer.',
    facts: 'It names {{actual}}.',
    advice: 'If that is yours, add or pair it in Settings, then release this.',
  },
  'undeclared-entry': {
    short: 'undeclared file',
    lead: 'It holds a file that its manifest doesn’t declare.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'missing-entry': {
    short: 'missing file',
    lead: 'A file that its manifest declares is missing.',
    leadWithPath: '{{path}} is missing from the envelope.',
    advice: sendAgain,
  },
  'size-mismatch': {
    short: 'a size differs',
    lead: 'A file is not the size that was packed.',
    leadWithPath: '{{path}} is not the size that was packed.',
    facts: 'It has {{actual}} bytes, and the manifest says {{expected}}.',
    advice: sendAgain,
  },
  'hash-mismatch': {
    short: 'contents differ',
    lead: 'A file is not the one that was packed.',
    leadWithPath: '{{path}} is not the file that was packed.',
    facts: 'Its SHA-256 is {{actual}}, and the manifest says {{expected}}.',
    advice: sendAgain,
  },
  'too-large': { short: 'too large', lead: 'It is past a size limit.', advice: 'Ask {{peer}} to send it in parts.' },
  'bad-signature': {
    short: 'bad signature',
    lead: 'Its signature doesn’t verify.',
    advice: 'It was changed after it was signed. Don’t trust it.',
  },
  'untrusted-key': {
    short: 'not the paired key',
    lead: 'It is not signed with the paired key.',
    advice: 'If you reinstalled Waybill on {{peer}}, pair again in Settings. If not, someone else sent this.',
  },
  'id-conflict': {
    short: 'reused ID',
    lead: 'It reuses the ID of another transfer.',
    advice: 'The first one is kept as it was.',
  },
  manual: {
    short: 'by hand',
    lead: 'It was quarantined by hand.',
    advice: 'Release verifies it and unpacks it again.',
  },
};

/** What the checks had found out about a refused envelope's signature when they stopped. */
export const signature = {
  pinned: 'Its manifest is signed with the paired key, but the envelope failed a later check.',
  unpinned: 'Its manifest is signed, but not with a key that was pinned for this peer.',
  invalid: 'It has a signature, which doesn’t match its manifest.',
  none: 'Its manifest has no signature.',
  unchecked: 'Not known. It was refused before any signature was checked.',
};
