import { formatBytes } from '../text/format';
import { type Manifest, totalSize } from './manifest';
import { type EnvelopeName, formatEnvelopeName } from './name';
import { invalidManifest } from './parse';
import { checkPath } from './paths';
import { checkLimit, quoted, type Refusal, failCheck, Refused } from './refusal';
import { checkSignature } from './signature';
import { checkProject } from './version';

// The rules for letting a new envelope in. None is applied to a stored one, so this is where a new rule goes.

export interface Admission {
  /** What the envelope's file name said. */
  name?: EnvelopeName;
  maxUnpackedBytes: number;
  /** Checks the parties. It is asked once, with a valid manifest whose signature is good or absent. */
  admit?: (manifest: Manifest, signer: string | undefined) => Refusal | undefined;
}

/** The field that a kind needs. These kinds carry no payload. */
const KIND_NEEDS = { hello: 'nonce', ack: 'ack', stop: 'stop' } as const;

/** The rules that need only the manifest, which a sender applies too. */
export function checkContent(manifest: Manifest): void {
  const { kind = 'files', note = '', files, folders = [], removed = [] } = manifest;
  if (kind !== 'files') {
    if (!manifest[KIND_NEEDS[kind]]) invalidManifest(`the kind "${kind}" needs the field "${KIND_NEEDS[kind]}"`);
    if (files.length + folders.length > 0) invalidManifest(`the kind "${kind}" cannot carry files or folders`);
  }
  checkLimit('note', Buffer.byteLength(note));
  if (manifest.project) checkProject(manifest, manifest.project);
  if (removed.length === 0) return;
  checkLimit('files', removed.length);
  // Compared exactly, since a change may remove `README` and add `readme`, or put a folder where a file was.
  const named = new Set(files.map((file) => file.path));
  for (const { path } of removed) {
    checkPath(path);
    if (named.has(path)) invalidManifest(`${quoted(path)} is removed twice, or both sent and removed`);
    named.add(path);
  }
}

/** The rules about who sent it to whom, and how much. The signer is noted in `found`, for a later refusal to report. */
export function checkAdmission(
  manifest: Manifest,
  json: object,
  { name, admit, maxUnpackedBytes }: Admission,
  found: { signer?: string },
): void {
  if (name) checkName(manifest, name);
  if (manifest.signature) found.signer = checkSignature(json, manifest.signature);
  const refusal = admit?.(manifest, found.signer);
  if (refusal) throw new Refused(refusal);
  checkTotalSize(manifest.files, maxUnpackedBytes);
}

function checkName({ sender, recipient, transferId }: Manifest, name: EnvelopeName): void {
  const expected = formatEnvelopeName({ sender: sender.name, recipient: recipient.name, transferId });
  const actual = formatEnvelopeName(name);
  if (actual === expected) return;
  const detail = `The file's name disagrees with its manifest. If it was renamed, name it ${expected} again.`;
  failCheck('name-mismatch', detail, { expected, actual });
}

export function checkTotalSize(files: { size: number }[], most: number): void {
  const actual = totalSize(files);
  if (actual <= most) return;
  failCheck(
    'too-large',
    `The files come to ${formatBytes(actual)}, and the limit is ${formatBytes(most)}. Send less at once, or raise the limit with \`waybill config maxUnpackedBytes SIZE\`.`,
    { expected: `at most ${most}`, actual, limit: 'total' },
  );
}
