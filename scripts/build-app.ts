import { cp } from 'node:fs/promises';
import { build, type BuildOptions } from 'esbuild';
import { writeNotices } from './notices';

const OUT = 'dist/app';
/** What pdf.js fetches for a PDF that needs it: CJK encodings, fonts that it doesn't embed, and decoders for scans. */
const PDF_DATA = ['pdfjs-dist/cmaps', 'pdfjs-dist/standard_fonts', 'pdfjs-dist/wasm'];
const common = {
  bundle: true,
  metafile: true,
  // Names stay as they are. Shortening them and putting them back with `keepNames` costs the idle engine 4 MiB.
  minifyWhitespace: true,
  minifySyntax: true,
  define: { 'process.env.NODE_ENV': '"production"' },
} as const satisfies BuildOptions;

/** The main process, its worker, the preload, the three pages and the viewer. The app needs nothing outside `dist`. */
export async function buildApp(): Promise<void> {
  const [main, pages, viewer, workers] = await Promise.all([
    build({
      ...common,
      entryPoints: { main: 'src/main/main.ts', worker: 'src/main/worker/worker.ts', preload: 'src/preload/preload.ts' },
      outdir: OUT,
      outExtension: { '.js': '.cjs' },
      platform: 'node',
      external: ['electron', 'original-fs'],
      loader: { '.md': 'text', '.png': 'binary' },
    }),
    build({
      ...common,
      entryPoints: [
        'src/renderer/inbox.*',
        'src/renderer/floating/drop-target.*',
        'src/renderer/floating/drafts.*',
        'src/renderer/floating/toast.*',
        'src/renderer/viewer/note/note.css',
        'assets/icons/app.png',
      ],
      entryNames: '[name]',
      outdir: `${OUT}/pages`,
      format: 'esm',
      loader: { '.html': 'copy', '.png': 'copy', '.woff2': 'file' },
    }),
    build({
      ...common,
      entryPoints: [
        { in: 'src/renderer/viewer/frame/viewer.html', out: 'viewer' },
        { in: 'src/renderer/viewer/frame/viewer.tsx', out: 'viewer' },
        { in: 'src/renderer/viewer/frame/colour-worker.ts', out: 'colour-worker' },
        { in: 'src/renderer/viewer/rows/rows-worker.ts', out: 'rows-worker' },
        { in: 'src/renderer/viewer/frame/page.html', out: 'page' },
        { in: 'src/renderer/viewer/frame/page.css', out: 'page' },
        { in: 'pdfjs-dist/legacy/build/pdf.worker.mjs', out: 'pdf-worker' },
      ],
      outdir: `${OUT}/viewer`,
      format: 'esm',
      // Each kind of file loads its library when the first of that kind is shown.
      splitting: true,
      loader: { '.html': 'copy', '.woff2': 'file' },
    }),
    build({
      ...common,
      entryPoints: ['src/renderer/viewer/note/note-worker.ts', 'src/renderer/viewer/load-worker.ts'],
      entryNames: '[name]',
      splitting: true,
      outdir: `${OUT}/pages`,
      format: 'esm',
      // The parser's build for browsers decodes entities with the DOM, which a worker lacks.
      conditions: ['worker'],
    }),
    cp('assets/icons', `${OUT}/icons`, { recursive: true, filter: (file) => !/(1024|sample)\.png$/.test(file) }),
  ]);
  for (const folder of PDF_DATA) await cp(`node_modules/${folder}`, `${OUT}/viewer`, { recursive: true });
  writeNotices(OUT, [main.metafile, pages.metafile, viewer.metafile, workers.metafile], PDF_DATA);
}
