import { misuse, notYet, refused } from '../../system/errors';

export const codexMissing = (command: string) =>
  misuse('codex-missing', `Codex was not found as \`${command}\`.`, {
    fix: 'Install it with `npm install -g @openai/codex`, or give its full path with `waybill config codexCommand PATH`.',
    params: { command },
  });

export const codexSignedOut = () =>
  misuse('codex-signed-out', 'Codex is not signed in.', { fix: 'Run `codex login`, then try again.' });

export const codexFailed = (detail: string) =>
  refused('codex-failed', `Codex failed: ${detail.replace(/\.?\s*$/, '.')}`, {
    fix: 'Check that `codex` works in a terminal, then try again.',
    params: { detail },
  });

export const codexTimedOut = (seconds: number, lastError?: string) =>
  notYet('codex-timeout', `Codex was stopped after ${seconds} seconds${lastError ? ` (${lastError})` : ''}.`, {
    fix: 'Check its connection, or allow longer with `waybill config codexTimeoutSeconds SECONDS`.',
    params: { seconds: String(seconds) },
  });

export const codexBusy = () =>
  notYet('codex-busy', 'Codex is still working on this transfer.', {
    fix: 'Wait for it to finish, or stop it where it was started.',
  });

export const noAnswer = () =>
  refused('codex-no-answer', 'Codex has given no answer to send.', { fix: 'Hand it the transfer and let it finish.' });
