import * as z from 'zod';
import type { ErrorCode } from './codes';

/** Why an operation stopped: it was refused, it was used or set up wrongly, or it may work later. */
export const ErrorKind = z.enum(['refused', 'misuse', 'notYet']);
type ErrorKind = z.infer<typeof ErrorKind>;

interface Advice {
  /** What the person can do about it, as a sentence. */
  fix?: string;
  /** The names and values in the message, for a surface that words it in another language. */
  params?: Record<string, string>;
  /** A sentence for each of several things that are wrong. */
  details?: string[];
}

/** A failure with a stable code and a sentence that a person can act on. */
export class WaybillError extends Error {
  constructor(
    readonly kind: ErrorKind,
    readonly code: ErrorCode,
    readonly what: string,
    readonly advice: Advice = {},
  ) {
    super(advice.fix ? `${what} ${advice.fix}` : what);
  }
}

const ofKind = (kind: ErrorKind) => (code: ErrorCode, what: string, advice?: Advice) =>
  new WaybillError(kind, code, what, advice);

export const refused = ofKind('refused');
export const misuse = ofKind('misuse');
export const notYet = ofKind('notYet');

/** Whether `error` carries one of these codes, be it the system's (`ENOENT`) or ours. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return typeof error === 'object' && error !== null && 'code' in error && codes.some((code) => code === error.code);
}

/** A missing program gives EACCES too, if the PATH has a folder that this user can't search, as it may after `su`. */
export const isUnrunnable = (error: unknown) => hasCode(error, 'ENOENT', 'EACCES');

/** The same codes mean something else from a socket or a child process. */
const isFromDisk = (error: unknown) =>
  error instanceof Error && 'syscall' in error && !/^(spawn|connect|listen|bind|kill)/.test(String(error.syscall));

/** Gives anything thrown a code and a kind, so that every surface reports it the same way. */
export function explain(error: unknown): WaybillError {
  if (error instanceof WaybillError) return error;
  const message = error instanceof Error ? error.message : String(error);
  const params = { detail: message };
  if (hasCode(error, 'ENOSPC', 'EDQUOT')) {
    return notYet('disk-full', `The disk is full (${message}).`, {
      fix: FREE_SOME_SPACE,
      params,
    });
  }
  if (hasCode(error, 'EACCES', 'EPERM', 'EROFS', 'EBUSY')) {
    return misuse('no-access', `Access was denied (${message}).`, {
      fix: 'Check the permissions there, and close any program that has it open.',
      params,
    });
  }
  if (isFromDisk(error) && hasCode(error, 'EINVAL', 'ENOTSUP', 'ENOSYS', 'EFBIG', 'ENAMETOOLONG', 'EILSEQ')) {
    return misuse('disk-refused', `The disk can't do what was asked (${message}).`, {
      fix: 'FAT, exFAT and network drives limit names and sizes. Choose a folder on another disk.',
      params,
    });
  }
  if (isFromDisk(error) && hasCode(error, 'EIO', 'ENODEV', 'ENXIO', 'ESTALE', 'ENOTCONN', 'EHOSTDOWN')) {
    return notYet('disk-failed', `The disk did not answer properly (${message}).`, {
      fix: 'Check that its drive or share is connected and healthy.',
      params,
    });
  }
  if (hasCode(error, 'ABORT_ERR') || (error instanceof Error && error.name === 'AbortError')) {
    return notYet('stopped', 'Stopped before it finished.');
  }
  return refused('failed', message, { params });
}

/** Does `work` for each item in turn. One that fails stops no other, and the first failure is thrown at the end. */
export async function tryEach<T>(items: T[], work: (item: T) => unknown): Promise<void> {
  const errors: unknown[] = [];
  for (const item of items) {
    try {
      await work(item);
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

/** The command's exit status for each kind, which JSON-RPC uses as its error code. */
export const STATUS_OF = { refused: 1, misuse: 2, notYet: 3 } satisfies Record<ErrorKind, number>;

export const FREE_SOME_SPACE =
  'Free some space on that disk. If the store is on it, `waybill prune --older-than 30d` helps.';

/** Something wrong, as data. `message` says what, `fix` what to do; `params` let the window say both in Korean. */
export const Problem = z.object({
  code: z.string(),
  message: z.string(),
  fix: z.string().optional(),
  params: z.record(z.string(), z.string()).optional(),
  details: z.array(z.string()).optional().describe('A sentence for each of several things that are wrong'),
  temporary: z.boolean().optional().describe('It may pass by itself'),
});
export type Problem = z.infer<typeof Problem>;

export function problemOf(error: unknown): Problem {
  const { kind, code, what, advice } = explain(error);
  return { code, message: what, ...advice, ...(kind === 'notYet' && { temporary: true }) };
}

/** A problem as an error again. Its code stays as given, even if another version of Waybill recorded it. */
export const errorOf = ({ code, message, fix, params, details }: Problem, kind: ErrorKind = 'refused') =>
  new WaybillError(kind, code as ErrorCode, message, { fix, params, details });

/** An operation that fixes a problem, for a surface that offers it as one click. JSON has it as `mend`. */
export const FixAction = z.object({
  operation: z.enum(['init', 'addPeer', 'pairPeer', 'updatePeer']),
  input: z.record(z.string(), z.string()),
});
export type FixAction = z.infer<typeof FixAction>;

export const FixableProblem = Problem.extend({ mend: FixAction.optional() });
export type FixableProblem = z.infer<typeof FixableProblem>;

/** One fault often stops several things, and is said once. */
export const distinct = <P extends Problem>(problems: P[]) => [
  ...new Map(problems.map((problem) => [problem.message, problem])).values(),
];
