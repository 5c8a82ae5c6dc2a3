import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';
import * as z from 'zod';

const Package = z.object({ name: z.string(), version: z.string(), license: z.string().optional() });
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

const licencesIn = (folder: string) =>
  readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());

function noticeOf(folder: string): string {
  const { name, version, license } = Package.parse(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')));
  const texts = licencesIn(folder);
  if (texts.length === 0 && !license) throw new Error(`${name} names no licence, so it cannot be bundled.`);
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
}

/**
 * Writes the licence of every package that went into these bundles, since a bundle carries none of their files.
 * `copied` names folders of packages that ship whole, and have licences of their own.
 */
export function writeNotices(outdir: string, metafiles: Metafile[], copied: string[] = []): void {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input)?.[0] ?? []));
  const notices = [
    'Waybill includes the following software.',
    ...[...new Set([...folders].map(noticeOf))].sort(),
    ...copied.map((folder) => [folder, ...licencesIn(join('node_modules', folder))].join('\n\n')),
  ];
  writeFileSync(join(outdir, 'NOTICES.txt'), `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
