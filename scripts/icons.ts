import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { initWasm, Resvg } from '@resvg/resvg-wasm';

// Draws everything in assets/icons. The results are checked in, so only a change of design needs this.

const svg = (size: number, body: string) =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${size} ${size}">${body}</svg>\n`;
const stroke = (path: string, colour: string, width: number) =>
  `<path d="${path}" fill="none" stroke="${colour}" stroke-width="${width}" stroke-linecap="round" stroke-linejoin="round"/>`;
const gradient = (from: string, to: string) =>
  `<linearGradient id="g" x2="0.4" y2="1"><stop stop-color="${from}"/><stop offset="1" stop-color="${to}"/></linearGradient>`;

/** A waybill: a slip with a torn edge, ticked. */
const SLIP = 'M8 3h16a2 2 0 0 1 2 2v24l-3.33-2.4L19.33 29 16 26.6 12.67 29l-3.34-2.4L6 29V5a2 2 0 0 1 2-2z';
const TICK = 'M11.2 15l3.4 3.4 6.4-7.2';

const tile = (inset: number, scale: number) =>
  `${gradient('#3f82f7', '#1848b8')}<rect x="${inset}" y="${inset}" width="${32 - 2 * inset}" height="${32 - 2 * inset}" rx="6.5" fill="url(#g)"/>` +
  `<g transform="translate(16 16) scale(${scale}) translate(-16 -16)"><path d="${SLIP}" fill="#fff"/>${stroke(TICK, '#1d5bd6', 2.8)}</g>`;

/** Each state differs in shape as well as colour, since a template image has no colour. */
const BADGES = {
  idle: undefined,
  busy: { colour: '#e08a00', cut: stroke('M24 27.5v-7M21 23.2l3-3 3 3', '#000', 2) },
  unread: { colour: '#1fae5e', cut: '' },
  problem: { colour: '#e5382b', cut: stroke('M24 20.3v4M24 27.8v.1', '#000', 2.4) },
};

function tray(glyph: string, badge: (typeof BADGES)[keyof typeof BADGES], ink?: string): string {
  if (!badge) return svg(32, glyph);
  const mask = (id: string, cut: string) => `<mask id="${id}"><rect width="32" height="32" fill="#fff"/>${cut}</mask>`;
  const disc = (radius: number, rest: string) => `<circle cx="24" cy="24" r="${radius}" ${rest}/>`;
  const mark = ink
    ? disc(7.5, `fill="${ink}" mask="url(#mark)"`)
    : disc(7.5, `fill="${badge.colour}"`) + badge.cut.replace('#000', '#fff');
  return svg(32, `${mask('room', disc(9.5, ''))}${mask('mark', badge.cut)}<g mask="url(#room)">${glyph}</g>${mark}`);
}

/** The trial's sample picture. */
const SAMPLE = svg(
  32,
  `${gradient('#8ec5fc', '#f9d9a8')}<rect width="32" height="32" fill="url(#g)"/><circle cx="22" cy="14" r="3" fill="#fff6dc"/>` +
    '<path d="M0 21l8-8 7 7 4-3 13 7v8H0z" fill="#5b8fb9"/><path d="M0 25c8-6 18-3 32-5v12H0z" fill="#2f6b5e"/>',
);

const png = (image: string, width: number) =>
  new Resvg(image, { fitTo: { mode: 'width', value: width } }).render().asPng();

/** An ICO is a table of contents followed by its pictures, which may be PNGs. */
function ico(image: string, sizes: number[]): Buffer {
  const pictures = sizes.map((size) => png(image, size));
  const table = Buffer.alloc(6 + 16 * sizes.length);
  table.set([0, 0, 1, 0, sizes.length]);
  let offset = table.length;
  for (const [index, picture] of pictures.entries()) {
    const entry = 6 + 16 * index;
    const size = (sizes[index] ?? 0) % 256;
    table.set([size, size, 0, 0, 1, 0, 32, 0], entry);
    table.writeUInt32LE(picture.length, entry + 8);
    table.writeUInt32LE(offset, entry + 12);
    offset += picture.length;
  }
  return Buffer.concat([table, ...pictures]);
}

await initWasm(readFileSync(createRequire(import.meta.url).resolve('@resvg/resvg-wasm/index_bg.wasm')));
mkdirSync('assets/icons', { recursive: true });
const save = (name: string, content: string | Uint8Array) => writeFileSync(`assets/icons/${name}`, content);

const app = svg(32, tile(2, 0.66));
save('app.svg', app);
save('app.png', png(app, 128));
save('app-1024.png', png(app, 1024));
save('app.ico', ico(app, [16, 24, 32, 48, 256]));
save('sample.png', png(SAMPLE, 480));
for (const [state, badge] of Object.entries(BADGES)) {
  const outline = (ink: string) => stroke(SLIP, ink, 2.4) + stroke(TICK, ink, 2.6);
  save(`tray-${state}.png`, png(tray(tile(1, 0.74), badge), 64));
  save(`tray-${state}Template.png`, png(tray(outline('#000'), badge, '#000'), 16));
  save(`tray-${state}Template@2x.png`, png(tray(outline('#000'), badge, '#000'), 32));
  save(`tray-${state}-light.ico`, ico(tray(outline('#1c1b19'), badge), [16, 20, 24, 32]));
  save(`tray-${state}-dark.ico`, ico(tray(outline('#fff'), badge), [16, 20, 24, 32]));
}
