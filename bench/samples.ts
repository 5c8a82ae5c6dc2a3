import { createCipheriv, randomBytes, randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { must, pair, type Side, startSide, treeOf } from '../e2e/support/waybill';
import { seededRandom } from '../src/core/envelope/testing/mutate';
import { type Later, MiB, run } from './measure';

export const remove = (...paths: string[]) => paths.forEach((one) => rmSync(one, { recursive: true, force: true }));

/** Two paired sides, over Taildrop if each is given a socket and otherwise through folders. */
export async function pairedSides(later: Later, sockets: string[] = []) {
  const codex = await startSide('codex', { socket: sockets[0] });
  const hermes = await startSide('hermes', { socket: sockets[1] });
  later(codex.close);
  later(hermes.close);
  await pair(codex, hermes);
  return { codex, hermes };
}

export const emptyStore = (side: Side) =>
  remove(...['inbox', 'outbox', '.index', '.work'].map((name) => path.join(side.home, name)));

/** Makes a side forget which bytes its peers have, so that its next send is a first one. */
export const forgetExchanges = (side: Side) => remove(path.join(side.home, '.index', 'chunks'));

/** A new copy of Tailscale's source: 2,753 files, 21 MB. */
export async function copyOfProject(side: Side): Promise<string> {
  const cwd = path.join(import.meta.dirname, '../e2e/tailnet');
  await run(['go', 'mod', 'download', 'tailscale.com'], { cwd });
  const original = (await run(['go', 'list', '-m', '-f', '{{.Dir}}', 'tailscale.com'], { cwd })).stdout.trim();
  const copy = path.join(mkdtempSync(path.join(side.root, 'copy-')), 'project');
  await run(['cp', '-r', '--preserve=timestamps', original, copy]);
  await run(['chmod', '-R', 'u+w', copy]);
  return copy;
}

/** An export of orders, with IDs, times, words and amounts. It deflates to about 30%. */
export function ordersCsv(side: Side, bytes: number): string {
  const random = seededRandom(1);
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = (words: string) => words.split(' ').at(below(words.split(' ').length));
  const file = side.write('orders.csv', 'id,time,customer,city,product,status,quantity,amount\n');
  const fd = openSync(file, 'a');
  for (let id = 1, at = Date.UTC(2026, 0), written = 0; written < bytes;) {
    const lines = Array.from({ length: 1000 }, () => [
      id++,
      new Date((at += below(60_000))).toISOString(),
      `customer${below(50_000)}@example.com`,
      pick('Seoul Busan Berlin Lisbon Toronto Austin Nairobi Osaka Lima Oslo'),
      `SKU-${below(5000)}`,
      pick('paid paid paid shipped shipped returned'),
      1 + below(9),
      (below(100_000) / 100).toFixed(2),
    ]);
    const text = `${lines.join('\n')}\n`;
    writeFileSync(fd, text);
    written += text.length;
  }
  closeSync(fd);
  return file;
}

const ROW_BYTES = 1000;

/** A SQLite file whose rows are random bytes, so that only finding what is unchanged can save anything. */
export async function database(side: Side, bytes: number) {
  const file = path.join(side.root, 'data.sqlite');
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
  const execute = (sql: string) => run(['python3', '-c', script, file, sql]);
  await execute(`
    create table rows (id integer primary key, data blob);
    with recursive ids (id) as (select 1 union all select id + 1 from ids limit ${Math.floor(bytes / 1024)})
    insert into rows select id, randomblob(${ROW_BYTES}) from ids;`);
  const changeRows = (count: number) =>
    execute(`
      update rows set data = randomblob(${ROW_BYTES})
      where id in (select id from rows order by random() limit ${count});`);
  return { file, changeRows };
}

/** Incompressible bytes. A cipher makes them faster than the random generator does. */
export function noise(side: Side, bytes: number): string {
  const file = path.join(side.root, 'noise.bin');
  const cipher = createCipheriv('aes-128-ctr', randomBytes(16), randomBytes(16));
  const fd = openSync(file, 'w');
  const zeros = Buffer.alloc(MiB);
  for (let written = 0; written < bytes; written += MiB) writeFileSync(fd, cipher.update(zeros));
  closeSync(fd);
  return file;
}

/** Text files of 4 KiB that deflate to about half, a hundred to a folder. */
export function manyFiles(side: Side, count: number): string {
  for (let index = 0; index < count; index++) {
    side.write(`tree-${count}/${Math.floor(index / 100)}/${index}.txt`, randomBytes(2048).toString('hex'));
  }
  return path.join(side.root, `tree-${count}`);
}

export function onlyFileIn(dir: string): string {
  const [name, ...others] = readdirSync(dir);
  if (!name || others.length > 0) throw new Error(`Expected one file in ${dir}`);
  return path.join(dir, name);
}

/** Gives `to` a long history, by copying one real transfer's records under new IDs, and a crowded Downloads. */
export async function crowd(
  from: Side,
  to: Side,
  { transfers, read }: { transfers: number; read: boolean },
): Promise<void> {
  const { transferId } = await from.json('send', from.write('memo.md', 'A memo'));
  await must(to, 'receive');
  if (read) await must(to, 'read', transferId);
  const original = path.join(to.home, 'inbox', transferId);
  const files = Object.keys(treeOf(original)).map(
    (file) => [file, readFileSync(path.join(original, file), 'latin1')] as const,
  );
  for (let copy = 1; copy < transfers; copy++) {
    const id = randomUUID();
    mkdirSync(path.join(to.home, 'inbox', id, 'payload'), { recursive: true });
    for (const [file, text] of files)
      writeFileSync(
        path.join(to.home, 'inbox', id, file),
        file === 'envelope.zip' ? text : text.replaceAll(transferId, id),
        'latin1',
      );
  }
  for (let index = 0; index < 20_000; index++)
    to.write(`Downloads/download-${index}.${index % 10 ? 'pdf' : 'zip'}`, '');
  await must(to, 'list');
  await must(from, 'receive');
}
