import { hash } from 'node:crypto';
import { closeSync, fstatSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { readFully } from '../envelope/zip/read';
import type { Store } from '../store/store';
import { makeFolder, namesIn, openToRead, syncFolder } from '../system/files';
import { readJsonIfValid } from '../system/json';
import { listingOf } from '../system/links';
import { replaceFile } from '../system/replace';
import { foldersDir, type Place } from './folders';

/*
 * A copy has new inodes, and so has a folder that was moved to another disk. To know it again, a folder that keeps
 * something back leaves a sample of its files in `folders/samples/<key>`.
 */

const Sample = z.array(z.tuple([z.string(), z.string()]));

const SAMPLED_FILES = 32;
const SAMPLED_BYTES = 4096;

const samplesDir = (store: Store) => path.join(foldersDir(store), 'samples');
const readSample = (store: Store, key: string) => readJsonIfValid(path.join(samplesDir(store), key), Sample) ?? [];

/** Undefined for an empty file, which says nothing about its folder, and for what can't be read as a file. */
function printOf(file: string): string | undefined {
  let fd: number | undefined;
  try {
    fd = openToRead(file);
    const { size } = fstatSync(fd);
    if (size === 0) return undefined;
    return `${size}:${hash('sha256', readFully(fd, Buffer.allocUnsafe(SAMPLED_BYTES), 0)).slice(0, 16)}`;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The files nearest the top. Hidden ones and those in folders that stay, such as `node_modules`, are alike everywhere. */
function sampleOf(dir: string, stays: (folder: string) => boolean): z.infer<typeof Sample> {
  const sample: z.infer<typeof Sample> = [];
  const folders = [''];
  for (const folder of folders) {
    for (const entry of (listingOf(path.join(dir, folder)) ?? []).filter(({ name }) => !name.startsWith('.'))) {
      const inside = path.posix.join(folder, entry.name);
      if (entry.isDirectory() && !stays(inside.normalize())) folders.push(inside);
      const print = entry.isFile() && printOf(path.join(dir, inside));
      if (print && sample.push([inside, print]) === SAMPLED_FILES) return sample;
    }
  }
  return sample;
}

export function recordSample(store: Store, { key, dir }: Place, stays: (folder: string) => boolean): void {
  const text = JSON.stringify(sampleOf(dir, stays));
  if (text === JSON.stringify(readSample(store, key))) return;
  if (makeFolder(samplesDir(store))) syncFolder(foldersDir(store));
  replaceFile(path.join(samplesDir(store), key), text, 0o600);
  syncFolder(samplesDir(store));
}

/** The keys of the folders that have left a sample. */
export const sampledKeys = (store: Store) => new Set(namesIn(samplesDir(store)));

/** Whether a folder has at least half of another's sample. */
export function isCopyOf(store: Store, key: string, dir: string): boolean {
  const sample = readSample(store, key);
  const alike = sample.filter(([inside, print]) => printOf(path.join(dir, inside)) === print);
  return alike.length > 0 && 2 * alike.length >= sample.length;
}
