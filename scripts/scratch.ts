import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Vitest's global set-up: one folder for the tests' files, which is removed when the run ends. */
export function setup(): () => void {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'waybill-scratch-')));
  process.env.WAYBILL_TEST_SCRATCH = root;
  return () => rmSync(root, { recursive: true, force: true });
}
