import { createTwoFilesPatch } from 'diff';

interface PdfExtras {
  /** Entries of the document's catalog, and of each page. */
  catalog?: string;
  page?: string;
}

/** An A4 PDF with one heading on each page. */
export function pdfOf(headings: string[], { catalog = '', page = '' }: PdfExtras = {}): Buffer {
  const pageNumber = (index: number) => 4 + 2 * index;
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`,
    `<< /Type /Pages /Count ${headings.length} /Kids [${headings.map((_, index) => `${pageNumber(index)} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    ...headings.flatMap((heading, index) => {
      const drawing = `BT /F 28 Tf 72 740 Td (${heading}) Tj ET 0.1 0.35 0.85 rg 72 720 451 3 re f`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> /Contents ${pageNumber(index) + 1} 0 R ${page} >>`,
        `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
      ];
    }),
  ];
  let body = '%PDF-1.7\n';
  const table = objects.map((object, index) => {
    const line = `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return line;
  });
  const size = objects.length + 1;
  const end = `trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(`${body}xref\n0 ${size}\n0000000000 65535 f \n${table.join('')}${end}`);
}

export const OUTLINE = `# 사례글 구성안

The post follows one hand-off from **drop** to **verified there**. See the [style guide](https://example.com/style).

| 장 | Section | Words |
| --- | --- | --: |
| 1 | 문제: what goes wrong with plain copies | 300 |
| 2 | 전달 규칙: one ID and one manifest | 450 |

- [x] Choose the cover
- [ ] Add the \`waybill send\` example

![The cover](cover.png)
`;

const requestWith = (imported: string, body: string) => `import { parse } from './parse';
import { ${imported} } from './${imported === 'sleep' ? 'sleep' : 'retry'}';

export async function request(url: URL) {
${body}
  return parse(await response.text());
}
`;

const BEFORE = requestWith('sleep', '  await sleep(100);\n  const response = await fetch(url);');
const AFTER = requestWith(
  'withRetries',
  '  const response = await withRetries(() => fetch(url), {\n    tries: 5,\n    longestPauseMs: 30_000,\n  });',
);

/** A small project, by path. */
export const CLIENT = {
  'retries.diff': createTwoFilesPatch('a/src/request.ts', 'b/src/request.ts', BEFORE, AFTER),
  'src/request.ts': AFTER,
  'src/retry.ts': `import { setTimeout as sleep } from 'node:timers/promises';

/** Tries again after a pause that doubles each time. */
export async function withRetries<T>(work: () => Promise<T>, { tries, longestPauseMs }: Options): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt === tries) throw error;
      await sleep(Math.min(100 * 2 ** attempt, longestPauseMs));
    }
  }
}
`,
  'test/retry.test.ts': "test.todo('gives up after the last try');\n",
};

/** Silence, as 8-bit samples at 8 kHz. */
export function wavOf(seconds: number): Buffer {
  const samples = Buffer.alloc(8000 * seconds, 0x80);
  const header = Buffer.from('RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data....', 'latin1');
  header.writeUInt32LE(36 + samples.length, 4);
  header.writeUInt32LE(samples.length, 40);
  return Buffer.concat([header, samples]);
}
