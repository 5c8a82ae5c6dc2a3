import { JSONRPCServer, type TypedJSONRPCServer } from 'json-rpc-2.0';
import { extensionOf, type Kind } from '../kinds';
import { findInLines, type Lines, type Row, textLines } from './lines';
import type { Table, TableShape } from './table';

/** A cell shows this much of itself in the grid, and this much when it is chosen. */
const CELL_LENGTH = { inGrid: 200, chosen: 20_000 };

export interface Area {
  firstRow: number;
  endRow: number;
  firstColumn: number;
  endColumn: number;
}

/** `isFallback`: it could not be read as its kind, so these are the lines of its source. */
export type Opened = { table: TableShape } | (Pick<Lines, 'count' | 'passages'> & { isFallback: boolean });

/** The worker holds one file, and hands the frame only the rows that are in view. */
export type RowMethods = {
  open: (file: { kind: Kind; path: string; bytes: Blob }) => Opened;
  rows: (which: { first: number; end: number }) => Row[];
  cells: (area: Area) => { header: string[]; rows: string[][] };
  cell: (which: { row: number; column: number }) => string;
  find: (what: { words: string }) => number[];
};

let lines: Lines | undefined;
let table: Table | undefined;

async function linesOf(kind: Kind, text: string, path: string): Promise<Lines> {
  if (kind === 'diff') return (await import('./diff')).diffLines(text, path);
  if (kind === 'log') return (await import('./log')).logLines(text);
  if (kind === 'json') return textLines((await import('./json')).layOutJson(text), 'json');
  return textLines(text, extensionOf(path));
}

const server: TypedJSONRPCServer<RowMethods> = new JSONRPCServer();

server.addMethod('open', async ({ kind, path, bytes }) => {
  const text = await bytes.text();
  let isFallback = false;
  try {
    if (kind === 'table') {
      table = (await import('./table')).readTable(text, extensionOf(path));
      const { rows, find, ...shape } = table;
      return { table: shape };
    }
    lines = await linesOf(kind, text, path);
  } catch {
    lines = textLines(text, extensionOf(path));
    isFallback = true;
  }
  return { count: lines.count, passages: lines.passages, isFallback };
});

const cut = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

server.addMethod('rows', ({ first, end }) => lines?.rows(first, end) ?? []);
server.addMethod('cells', ({ firstRow, endRow, firstColumn, endColumn }) => {
  const inArea = (first: number, end: number) =>
    table
      ?.rows(first, end)
      .map((row) => row.slice(firstColumn, endColumn).map((cell) => cut(cell, CELL_LENGTH.inGrid)));
  return { header: inArea(0, 1)?.[0] ?? [], rows: inArea(firstRow, endRow) ?? [] };
});
server.addMethod('cell', ({ row, column }) => cut(table?.rows(row, row + 1)[0]?.[column] ?? '', CELL_LENGTH.chosen));
server.addMethod('find', ({ words }) => (lines ? findInLines(lines, words) : (table?.find(words) ?? [])));

self.onmessage = ({ data }: MessageEvent<Parameters<typeof server.receive>[0]>) =>
  void server.receive(data).then((answer) => self.postMessage(answer));
