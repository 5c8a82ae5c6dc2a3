import { deepStrictEqual } from 'node:assert';
import { mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { misuse } from '../../../system/errors';
import { unlessMissing } from '../../../system/files';
import { replaceFile } from '../../../system/replace';
import type { AgentPlaces } from '../known';
import { type Format, SERVER_NAME } from './format';
import { json } from './json';
import { toml } from './toml';
import { yaml } from './yaml';

const FORMATS = { toml, yaml, json };
const BOM = '\uFEFF';
const Mapping = z.record(z.string(), z.unknown());

/** An MCP server's entry. Whatever else is in it, such as approvals and timeouts, is the user's. */
const Entry = z.looseObject({
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
  env: Mapping.nullish(),
  env_vars: z.array(z.unknown()).optional(),
});
export type Entry = z.infer<typeof Entry>;

function understand(format: Format, text: string) {
  // Cloning gives every parser's tables the same prototype, so that they compare by content.
  const { [format.serversKey]: section, ...rest } = Mapping.parse(structuredClone(format.parse(text)));
  const { [SERVER_NAME]: entry, ...others } = Mapping.parse(section ?? {});
  return { rest, others, entry: Entry.optional().parse(entry ?? undefined) };
}

/** Waybill's entry in an agent's config, and a way to change that entry and nothing else. */
export function openConfig({ configFile: file, format: language }: Pick<AgentPlaces, 'configFile' | 'format'>) {
  const format = FORMATS[language];
  const bytes = unlessMissing(() => readFileSync(file));
  const orElse = <T>(work: () => T, code: string, what: string, fix: string): T => {
    try {
      return work();
    } catch {
      // A parser's message quotes the file, which may hold keys.
      throw misuse(code, `${file} ${what}, so it was left as it is.`, { fix, params: { file } });
    }
  };

  const { saved, text, before } = orElse(
    () => {
      const saved = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
      const text = saved.slice(saved.startsWith(BOM) ? 1 : 0).replaceAll('\r\n', '\n');
      return { saved, text, before: understand(format, text) };
    },
    'agent-config-broken',
    `isn’t valid ${language.toUpperCase()} settings in UTF-8`,
    'Correct it, then try again.',
  );

  function save(entry: Entry | undefined): void {
    if (isDeepStrictEqual(entry, before.entry)) return;
    const edited = orElse(
      () => {
        const edited = format.edit(text, { ...before.others, ...(entry && { [SERVER_NAME]: entry }) });
        deepStrictEqual(understand(format, edited), { ...before, entry });
        return edited;
      },
      'agent-config-unusual',
      'is laid out so that Waybill can’t edit it safely',
      `Give each server under \`${format.serversKey}\` a section of its own, then try again.`,
    );
    const restored = saved.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited;
    mkdirSync(path.dirname(file), { recursive: true });
    replaceFile(file, (saved.startsWith(BOM) ? BOM : '') + restored, bytes ? undefined : 0o600);
  }

  return { entry: before.entry, save };
}
