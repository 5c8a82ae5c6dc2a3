import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { TailnetNode } from './tailnet';
import { treeOf } from './waybill';

async function inScratch<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(path.join(tmpdir(), 'waybill-phone-'));
  return work(dir).finally(() => rmSync(dir, { recursive: true }));
}

/** A node that has only `tailscale file cp` and `tailscale file get`. */
export const asPhone = (node: TailnetNode) => ({
  node,
  send: (to: TailnetNode, files: Record<string, string | Buffer>) =>
    inScratch(async (dir) => {
      for (const [name, content] of Object.entries(files)) writeFileSync(path.join(dir, name), content);
      await node.cli('file', 'cp', ...Object.keys(files).map((name) => path.join(dir, name)), `${to.name}:`);
    }),
  /** Takes all that is waiting in its inbox. */
  fetch: () => inScratch((dir) => node.cli('file', 'get', dir).then(() => treeOf(dir))),
});
