import { readFileSync, writeFileSync } from 'node:fs';
import { chmod, rm } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { bytecodeFileOf } from '../src/cli/bytecode';
import { unicodeEscape } from '../src/core/text/printable';
import { writeNotices } from './notices';

const OUT = 'dist/cli';
const SCRIPT = `${OUT}/lib/command.js`;

/** Libraries that only some commands use. Each gets a file of its own, which the others then need not even parse. */
const LOADED_LATER =
  /^(@modelcontextprotocol\/.*|@peculiar\/x509|@secretlint\/.*|@bomb\.sh\/tab|chokidar|cross-spawn|@exodus\/bytes\/.*|ignore|jschardet|json-rpc-2\.0|picomatch|reflect-metadata|smol-toml|yaml)$/;

const common = {
  outdir: OUT,
  outExtension: { '.js': '.cjs' },
  bundle: true,
  metafile: true,
  minifyWhitespace: true,
  minifySyntax: true,
  platform: 'node',
  target: 'node20.19',
  // Lazy imports become `require`, which spares starting the ES module loader.
  supported: { 'dynamic-import': false },
} as const satisfies BuildOptions;

/** The command, which needs nothing outside its folder. */
export async function buildCli(): Promise<void> {
  await rm(OUT, { recursive: true, force: true });
  const libraries = new Map<string, Set<string>>();
  const setAside: Plugin = {
    name: 'set-aside',
    setup: (bundler) =>
      bundler.onResolve({ filter: LOADED_LATER }, ({ path }) => {
        const [library = ''] = /^(@[^/]+\/)?[^/]+/.exec(path) ?? [];
        const name = `lib/${library.replace(/\W/g, '-').replace(/^-/, '')}`;
        libraries.set(name, (libraries.get(name) ?? new Set<string>()).add(path));
        return { path: `./${name}.cjs`, external: true };
      }),
  };
  const command = await build({
    ...common,
    entryPoints: { 'lib/command': 'src/cli/waybill.ts' },
    outExtension: {},
    loader: { '.md': 'text' },
    // One function, which the launcher calls.
    banner: { js: '(function (require) {' },
    footer: { js: '})' },
    plugins: [setAside],
  });
  escapeNonAscii(SCRIPT);
  saveBytecode();
  await build({ ...common, entryPoints: { waybill: 'src/cli/launcher.ts' }, banner: { js: '#!/usr/bin/env node' } });
  // npm sets this bit only when it makes a new link, which leaves a rebuild or a repeated install without it.
  await chmod(`${OUT}/waybill.cjs`, 0o755);
  const rest = await Promise.all([...libraries].map(([name, modules]) => buildLibrary(name, [...modules].sort())));
  writeNotices(OUT, [command.metafile, ...rest.map(({ metafile }) => metafile)]);
}

/** A library's modules share one file. Bundled apart, each would have its own classes, and `instanceof` would fail. */
function buildLibrary(name: string, modules: string[]) {
  if (modules.length === 1) return build({ ...common, entryPoints: modules, entryNames: name });
  const contents = modules.map((module) => `export * from '${module}';`).join('\n');
  return build({ ...common, stdin: { contents, resolveDir: '.' }, entryNames: name });
}

/** esbuild leaves them in regular expressions, and a single one makes the script slower to read and twice as large. */
function escapeNonAscii(file: string): void {
  writeFileSync(file, readFileSync(file, 'utf8').replace(/[\u0080-\uffff]/g, unicodeEscape));
}

/** V8 compiles a function at its first call unless told otherwise, and takes a cache only under the flags it was saved with. */
export function saveBytecode(): void {
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(SCRIPT, 'utf8'));
  setFlagsFromString('--lazy');
  writeFileSync(bytecodeFileOf(SCRIPT), script.createCachedData());
}
