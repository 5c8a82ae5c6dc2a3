import * as z from 'zod';

/** Why an envelope can be refused. Each is also the error code of a send that would be refused for it. */
export const Reason = z.enum([
  'malformed-zip',
  'encrypted-entry',
  'special-entry',
  'unsafe-path',
  'duplicate-name',
  'manifest-missing',
  'manifest-invalid',
  'unsupported-version',
  'name-mismatch',
  'wrong-recipient',
  'unknown-sender',
  'undeclared-entry',
  'missing-entry',
  'size-mismatch',
  'hash-mismatch',
  'too-large',
  'bad-signature',
  'untrusted-key',
  'id-conflict',
  'manual',
]);
export type Reason = z.infer<typeof Reason>;
